#include "core/model/codec.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "core/base/status_macros.h"
#include "core/model/require.h"

namespace nsnt {
namespace {

using StoredTerms = google::protobuf::RepeatedPtrField<v1::StoredTerm>;

// Each table pairs every value of an enum with its number in the file.
constexpr std::array kLinks = {std::pair{Link::kIdentity, v1::STORED_LINK_IDENTITY},
                               std::pair{Link::kShares, v1::STORED_LINK_SHARES},
                               std::pair{Link::kLogistic, v1::STORED_LINK_LOGISTIC},
                               std::pair{Link::kSoftmax, v1::STORED_LINK_SOFTMAX},
                               std::pair{Link::kLog, v1::STORED_LINK_LOG}};
constexpr std::array kSplitKinds = {
    std::pair{Split::Kind::kAxis, v1::StoredSplit::KIND_AXIS},
    std::pair{Split::Kind::kCategory, v1::StoredSplit::KIND_CATEGORY},
    std::pair{Split::Kind::kMissing, v1::StoredSplit::KIND_MISSING},
    std::pair{Split::Kind::kOblique, v1::StoredSplit::KIND_OBLIQUE},
    std::pair{Split::Kind::kCode, v1::StoredSplit::KIND_CODE}};
constexpr std::array kTermKinds = {std::pair{Term::Kind::kValue, v1::StoredTerm::KIND_VALUE},
                                   std::pair{Term::Kind::kCategory, v1::StoredTerm::KIND_CATEGORY},
                                   std::pair{Term::Kind::kMissing, v1::StoredTerm::KIND_MISSING},
                                   std::pair{Term::Kind::kCode, v1::StoredTerm::KIND_CODE}};
constexpr std::array kInputKinds = {
    std::pair{Input::Kind::kValue, v1::StoredInput::KIND_VALUE},
    std::pair{Input::Kind::kRamp, v1::StoredInput::KIND_RAMP},
    std::pair{Input::Kind::kCategory, v1::StoredInput::KIND_CATEGORY},
    std::pair{Input::Kind::kMissing, v1::StoredInput::KIND_MISSING},
    std::pair{Input::Kind::kLookup, v1::StoredInput::KIND_LOOKUP}};

// In memory a category split has a bit for each category, so a small file could ask for very many.
constexpr size_t kMaxCategoryFlags = size_t{1} << 31;

template <typename Kind, typename Stored, size_t N>
Stored StoredKind(const std::array<std::pair<Kind, Stored>, N>& kinds, Kind kind) {
  return std::ranges::find(kinds, kind, &std::pair<Kind, Stored>::first)->second;
}

template <typename Kind, typename Stored, size_t N>
absl::StatusOr<Kind> ReadKind(const std::array<std::pair<Kind, Stored>, N>& kinds, Stored stored) {
  const auto found = std::ranges::find(kinds, stored, &std::pair<Kind, Stored>::second);
  if (found == kinds.end()) return absl::InvalidArgumentError("a part is of no known kind");
  return found->first;
}

void StoreTerms(const std::vector<Term>& terms, StoredTerms& stored) {
  for (const Term& term : terms) {
    v1::StoredTerm& entry = *stored.Add();
    entry.set_kind(StoredKind(kTermKinds, term.kind));
    entry.set_feature(term.feature);
    entry.set_category(term.category);
    entry.set_fill(term.fill);
    entry.set_coefficient(term.coefficient);
    entry.set_mean(term.mean);
    for (const double code : term.codes) entry.add_codes(code);
  }
}

absl::StatusOr<std::vector<Term>> ReadTerms(const StoredTerms& stored) {
  std::vector<Term> terms;
  for (const v1::StoredTerm& entry : stored) {
    NSNT_ASSIGN_OR_RETURN(const Term::Kind kind, ReadKind(kTermKinds, entry.kind()));
    terms.push_back({.kind = kind,
                     .feature = entry.feature(),
                     .category = entry.category(),
                     .fill = entry.fill(),
                     .coefficient = entry.coefficient(),
                     .mean = entry.mean(),
                     .codes = {entry.codes().begin(), entry.codes().end()}});
  }
  return terms;
}

void StoreSplit(const Split& split, Children children, v1::StoredSplit& stored) {
  stored.set_kind(StoredKind(kSplitKinds, split.kind));
  stored.set_left(children.left);
  stored.set_right(children.right);
  stored.set_feature(split.feature);
  stored.set_threshold(split.threshold);
  stored.set_missing_right(split.missing_right);
  stored.set_unseen_right(split.unseen_right);
  for (uint32_t category = 0; const bool right : split.right_categories) {
    if (right != split.unseen_right) stored.add_listed_categories(category);
    ++category;
  }
  StoreTerms(split.terms, *stored.mutable_terms());
  for (const double code : split.codes) stored.add_codes(code);
}

// How many flags the split has in memory: none unless it is a category split of a known feature.
size_t FlagCount(const v1::StoredSplit& stored, const Schema& schema) {
  const bool known = stored.feature() >= 0 && stored.feature() < schema.FeatureCount();
  if (!known || stored.kind() != v1::StoredSplit::KIND_CATEGORY) return 0;
  return schema.features[stored.feature()].categories.size();
}

absl::StatusOr<std::vector<bool>> ReadRightCategories(const v1::StoredSplit& stored,
                                                      const Schema& schema) {
  if (!stored.right_categories().empty()) {
    return absl::InvalidArgumentError("a split's categories do not suit the format version");
  }
  std::vector<bool> right(FlagCount(stored, schema), stored.unseen_right());
  for (size_t least = 0; const size_t category : stored.listed_categories()) {
    if (category < least || category >= right.size()) {
      return absl::InvalidArgumentError("a split's categories are out of order or out of range");
    }
    right[category].flip();
    least = category + 1;
  }
  return right;
}

absl::StatusOr<Split> ReadSplit(const v1::StoredSplit& stored, const Schema& schema) {
  Split split{.feature = stored.feature(),
              .threshold = stored.threshold(),
              .missing_right = stored.missing_right(),
              .unseen_right = stored.unseen_right(),
              .codes = {stored.codes().begin(), stored.codes().end()}};
  NSNT_ASSIGN_OR_RETURN(split.right_categories, ReadRightCategories(stored, schema));
  NSNT_ASSIGN_OR_RETURN(split.kind, ReadKind(kSplitKinds, stored.kind()));
  NSNT_ASSIGN_OR_RETURN(split.terms, ReadTerms(stored.terms()));
  return split;
}

void StoreLeaf(const Leaf& leaf, v1::StoredLeaf& stored) {
  for (const Formula& formula : leaf.scores) {
    v1::StoredFormula& entry = *stored.add_scores();
    entry.set_intercept(formula.intercept);
    StoreTerms(formula.terms, *entry.mutable_terms());
    if (std::isfinite(formula.lower)) entry.set_lower(formula.lower);
    if (std::isfinite(formula.upper)) entry.set_upper(formula.upper);
  }
}

absl::StatusOr<Leaf> ReadLeaf(const v1::StoredLeaf& stored) {
  Leaf leaf;
  for (const v1::StoredFormula& entry : stored.scores()) {
    Formula formula{.intercept = entry.intercept()};
    NSNT_ASSIGN_OR_RETURN(formula.terms, ReadTerms(entry.terms()));
    if (entry.has_lower()) formula.lower = entry.lower();
    if (entry.has_upper()) formula.upper = entry.upper();
    leaf.scores.push_back(std::move(formula));
  }
  return leaf;
}

void StoreLayer(const Layer& layer, v1::StoredLayer& stored) {
  stored.set_tanh(layer.activation == Layer::Activation::kTanh);
  stored.set_contrast(layer.contrast);
  stored.set_offset(layer.offset);
  for (const Unit& unit : layer.units) {
    stored.add_biases(static_cast<float>(unit.bias));
    stored.add_connection_counts(unit.connections.size());
    for (const Connection& connection : unit.connections) {
      stored.add_sources(connection.source);
      stored.add_weights(static_cast<float>(connection.weight));
    }
  }
}

absl::StatusOr<Layer> ReadLayer(const v1::StoredLayer& stored) {
  const auto& counts = stored.connection_counts();
  if (counts.size() != stored.biases_size() || stored.sources_size() != stored.weights_size() ||
      std::accumulate(counts.begin(), counts.end(), int64_t{0}) != stored.weights_size()) {
    return absl::InvalidArgumentError("a layer's lists differ in length");
  }
  Layer layer{.activation = stored.tanh() ? Layer::Activation::kTanh : Layer::Activation::kLinear,
              .contrast = stored.contrast(),
              .offset = stored.offset()};
  int next = 0;
  for (int index = 0; index < counts.size(); ++index) {
    Unit& unit = layer.units.emplace_back(Unit{.bias = stored.biases(index)});
    for (; unit.connections.size() < counts[index]; ++next) {
      unit.connections.push_back({static_cast<int>(stored.sources(next)), stored.weights(next)});
    }
  }
  return layer;
}

void StoreCurve(const Curve& curve, v1::StoredCurve& stored) {
  for (const Curve::Knot& knot : curve.knots) {
    stored.add_knots(knot.at);
    stored.add_points(knot.points);
  }
  stored.mutable_points()->Add(curve.category_points.begin(), curve.category_points.end());
  stored.set_unseen_points(curve.unseen_points);
  stored.set_missing_points(curve.missing_points);
  for (const Curve::Knot& code : curve.codes) {
    stored.add_code_points(code.points);
  }
}

absl::StatusOr<Curve> ReadCurve(const v1::StoredCurve& stored, const std::vector<double>& codes) {
  Curve curve{.unseen_points = stored.unseen_points(), .missing_points = stored.missing_points()};
  if (stored.knots().empty()) {
    curve.category_points.assign(stored.points().begin(), stored.points().end());
  } else if (stored.knots_size() != stored.points_size()) {
    return absl::InvalidArgumentError("a curve's knots and points differ in number");
  }
  for (int knot = 0; knot < stored.knots_size(); ++knot) {
    curve.knots.push_back({.at = stored.knots(knot), .points = stored.points(knot)});
  }
  if (std::cmp_not_equal(stored.code_points_size(), codes.size())) {
    return absl::InvalidArgumentError("a curve does not have points for each special code");
  }
  for (int index = 0; const double code : codes) {
    curve.codes.push_back({.at = code, .points = stored.code_points(index++)});
  }
  return curve;
}

v1::StoredScorecard StoreCard(const Scorecard& card) {
  v1::StoredScorecard stored;
  for (const Scorecard::Item& item : card.items) {
    v1::StoredItem& entry = *stored.add_items();
    entry.set_feature(item.feature);
    for (const Curve& curve : item.curves) StoreCurve(curve, *entry.add_curves());
  }
  for (const std::vector<double>& weights : card.weights) {
    stored.add_rules()->mutable_weights()->Add(weights.begin(), weights.end());
  }
  return stored;
}

absl::StatusOr<Scorecard> ReadCard(const v1::StoredScorecard& stored, const Schema& schema) {
  Scorecard card;
  for (const v1::StoredItem& entry : stored.items()) {
    NSNT_RETURN_IF_ERROR(
        Require(IsFeature(schema, entry.feature()), "a curve of the scorecard is invalid"));
    Scorecard::Item& item = card.items.emplace_back(Scorecard::Item{.feature = entry.feature()});
    for (const v1::StoredCurve& curve : entry.curves()) {
      NSNT_ASSIGN_OR_RETURN(item.curves.emplace_back(),
                            ReadCurve(curve, schema.features[entry.feature()].special_codes));
    }
  }
  for (const v1::StoredWeights& rule : stored.rules()) {
    card.weights.emplace_back(rule.weights().begin(), rule.weights().end());
  }
  return card;
}

v1::StoredNetwork StoreNetwork(const NetworkSpec& spec) {
  v1::StoredNetwork stored;
  for (const Scale& scale : spec.scales) {
    stored.add_centers(scale.center);
    stored.add_scales(scale.scale);
  }
  for (const Input& input : spec.inputs) {
    v1::StoredInput& entry = *stored.add_inputs();
    entry.set_kind(StoredKind(kInputKinds, input.kind));
    entry.set_feature(input.feature);
    entry.set_category(input.category);
    entry.set_low(input.low);
    entry.set_high(input.high);
    entry.mutable_values()->Add(input.values.begin(), input.values.end());
  }
  for (const Layer& layer : spec.layers) StoreLayer(layer, *stored.add_layers());
  stored.set_output_center(spec.output.center);
  stored.set_output_scale(spec.output.scale);
  return stored;
}

absl::StatusOr<NetworkSpec> ReadNetwork(const v1::StoredNetwork& stored) {
  if (stored.centers_size() != stored.scales_size()) {
    return absl::InvalidArgumentError("the network's centers and scales differ in number");
  }
  NetworkSpec spec{.output = {.center = stored.output_center(), .scale = stored.output_scale()}};
  for (int feature = 0; feature < stored.centers_size(); ++feature) {
    spec.scales.push_back({.center = stored.centers(feature), .scale = stored.scales(feature)});
  }
  for (const v1::StoredInput& entry : stored.inputs()) {
    NSNT_ASSIGN_OR_RETURN(const Input::Kind kind, ReadKind(kInputKinds, entry.kind()));
    spec.inputs.push_back({.kind = kind,
                           .feature = entry.feature(),
                           .category = entry.category(),
                           .low = entry.low(),
                           .high = entry.high(),
                           .values = {entry.values().begin(), entry.values().end()}});
  }
  for (const v1::StoredLayer& entry : stored.layers()) {
    NSNT_ASSIGN_OR_RETURN(spec.layers.emplace_back(), ReadLayer(entry));
  }
  return spec;
}

}  // namespace

v1::StoredLink ToStored(Link link) { return StoredKind(kLinks, link); }

absl::StatusOr<Link> FromStored(v1::StoredLink stored) { return ReadKind(kLinks, stored); }

v1::StoredTree ToStored(const Tree& tree) {
  v1::StoredTree stored;
  for (int split = 0; split < tree.SplitCount(); ++split) {
    StoreSplit(tree.splits[split], tree.children[split], *stored.add_splits());
  }
  for (const Leaf& leaf : tree.leaves) StoreLeaf(leaf, *stored.add_leaves());
  return stored;
}

absl::StatusOr<Tree> FromStored(const v1::StoredTree& stored, const Schema& schema) {
  size_t flags = 0;
  for (const v1::StoredSplit& entry : stored.splits()) flags += FlagCount(entry, schema);
  if (flags > kMaxCategoryFlags) {
    return absl::InvalidArgumentError("the splits divide more than 2^31 categories in all");
  }
  Tree tree{.leaves = {}};
  for (const v1::StoredSplit& entry : stored.splits()) {
    NSNT_ASSIGN_OR_RETURN(tree.splits.emplace_back(), ReadSplit(entry, schema));
    tree.children.push_back({.left = entry.left(), .right = entry.right()});
  }
  for (const v1::StoredLeaf& entry : stored.leaves()) {
    NSNT_ASSIGN_OR_RETURN(tree.leaves.emplace_back(), ReadLeaf(entry));
  }
  return tree;
}

absl::StatusOr<v1::StoredTree> UpgradeVersion1(v1::StoredTree stored, const Schema& schema) {
  for (v1::StoredSplit& split : *stored.mutable_splits()) {
    if (!split.listed_categories().empty() ||
        std::cmp_not_equal(split.right_categories_size(), FlagCount(split, schema))) {
      return absl::InvalidArgumentError("a split's categories do not suit the format version");
    }
    for (int category = 0; category < split.right_categories_size(); ++category) {
      if (split.right_categories(category) != split.unseen_right())
        split.add_listed_categories(category);
    }
    split.clear_right_categories();
  }
  return stored;
}

void StoreShape(const Shape& shape, v1::ModelContent& content) {
  shape.Visit([] {},
              [&](const NetworkSpec& spec) { *content.mutable_network() = StoreNetwork(spec); },
              [&](const Scorecard& card) { *content.mutable_scorecard() = StoreCard(card); });
}

absl::StatusOr<std::shared_ptr<const Shape>> ReadShape(const v1::ModelContent& content,
                                                       const Schema& schema) {
  if (content.has_scorecard() != (content.options().kind() == v1::MODEL_KIND_SCORECARD) ||
      (content.has_scorecard() && content.has_network())) {
    return absl::InvalidArgumentError("the model's kind does not match its parts");
  }
  if (content.has_network()) {
    NSNT_ASSIGN_OR_RETURN(NetworkSpec spec, ReadNetwork(content.network()));
    spec.recoding = Recoding(schema);
    NSNT_RETURN_IF_ERROR(CheckNetwork(spec, schema));
    return NetworkShape(std::move(spec));
  }
  if (!content.has_scorecard()) return TreeShape();
  NSNT_ASSIGN_OR_RETURN(Scorecard card, ReadCard(content.scorecard(), schema));
  return CardShape(std::move(card));
}

}  // namespace nsnt
