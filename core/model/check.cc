#include "core/model/check.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <numeric>
#include <span>
#include <vector>

#include "core/base/status_macros.h"
#include "core/model/monotone.h"
#include "core/network/flat_network.h"

namespace nsnt {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// Listing rules takes time and memory in proportion to the sum of the leaves' depths.
constexpr int64_t kMaxPathSteps = int64_t{1} << 25;
// Keeps sums of counts far from overflow.
constexpr int64_t kMaxCount = int64_t{1} << 36;
// A little under the greatest float32.
constexpr double kMaxSignal = 1e38;
// The greatest score of a scorecard: far enough from overflow to take differences of scores.
constexpr double kMaxCardScore = 1e305;
// A network holds a category's index in a float32, which is exact up to here.
constexpr size_t kMaxLookupValues = size_t{1} << 24;

absl::Status Require(bool holds, const char* fault) {
  return holds ? absl::OkStatus() : absl::InvalidArgumentError(fault);
}

bool Finite(std::initializer_list<double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

bool IsIndex(int index, size_t size) { return index >= 0 && static_cast<size_t>(index) < size; }

bool IsFeature(const Schema& schema, int feature) {
  return IsIndex(feature, schema.features.size());
}

bool IsNumber(const Schema& schema, int feature) {
  return IsFeature(schema, feature) && !schema.features[feature].IsCategorical();
}

bool IsCategory(const Schema& schema, int feature, int category) {
  return IsFeature(schema, feature) &&
         IsIndex(category, schema.features[feature].categories.size());
}

bool AreSound(const std::vector<Term>& terms, const Schema& schema) {
  return std::ranges::all_of(terms, [&](const Term& term) {
    if (!Finite({term.fill, term.coefficient, term.mean})) return false;
    switch (term.kind) {
      case Term::Kind::kValue:
        return IsNumber(schema, term.feature);
      case Term::Kind::kCategory:
        return IsCategory(schema, term.feature, term.category);
      case Term::Kind::kMissing:
        return IsFeature(schema, term.feature);
    }
    return false;
  });
}

bool IsSound(const Split& split, const Schema& schema) {
  if (!IsFeature(schema, split.feature) || !std::isfinite(split.threshold)) return false;
  if (split.terms.empty() == (split.kind == Split::Kind::kOblique)) return false;
  const Feature& feature = schema.features[split.feature];
  if (split.kind == Split::Kind::kCategory) {
    return feature.IsCategorical() && split.right_categories.size() == feature.categories.size();
  }
  if (split.kind == Split::Kind::kAxis && feature.IsCategorical()) return false;
  return split.right_categories.empty() && AreSound(split.terms, schema);
}

bool IsSound(const Formula& formula, Link link, const Schema& schema) {
  if (!std::isfinite(formula.intercept) || !(formula.lower <= formula.upper)) return false;
  if (!formula.terms.empty()) {
    return link != Link::kShares && Finite({formula.lower, formula.upper}) &&
           AreSound(formula.terms, schema);
  }
  if (formula.intercept < formula.lower || formula.intercept > formula.upper) return false;
  return link != Link::kShares || (formula.intercept >= 0 && formula.intercept <= 1 + 1e-9);
}

// Each node but the root is the child of exactly one earlier split.
absl::Status CheckShape(const Tree& tree) {
  NSNT_RETURN_IF_ERROR(Require(
      tree.leaves.size() == tree.splits.size() + 1 && tree.children.size() == tree.splits.size(),
      "the tree does not have one leaf more than it has splits"));
  std::vector<int64_t> split_depths(tree.splits.size());
  std::vector<int64_t> leaf_depths(tree.leaves.size());
  for (int split = 0; split < tree.SplitCount(); ++split) {
    for (const NodeId child : {tree.children[split].left, tree.children[split].right}) {
      std::vector<int64_t>& depths = IsLeaf(child) ? leaf_depths : split_depths;
      const int index = IsLeaf(child) ? LeafIndex(child) : child;
      NSNT_RETURN_IF_ERROR(Require(
          IsIndex(index, depths.size()) && depths[index] == 0 && (IsLeaf(child) || child > split),
          "the nodes do not form a tree"));
      depths[index] = split_depths[split] + 1;
    }
  }
  return Require(std::reduce(leaf_depths.begin(), leaf_depths.end()) <= kMaxPathSteps,
                 "the tree's paths have more than 2^25 steps in all");
}

bool IsSound(const Curve& curve, const Feature& feature) {
  const std::vector<Curve::Knot>& knots = curve.knots;
  if (knots.empty() != feature.IsCategorical()) return false;
  if (curve.category_points.size() != feature.categories.size()) return false;
  for (size_t i = 1; i < knots.size(); ++i) {
    const double width = knots[i].at - knots[i - 1].at;
    const bool jump = width == 0 && (i == 1 || knots[i - 2].at < knots[i].at);
    const bool piece = width > 0 && std::isfinite(width);
    if (!jump && !piece) return false;
  }
  return knots.empty() || (std::isfinite(knots.front().at) && !curve.IsTooSteep());
}

// The greatest magnitude of the curves' points; infinite if one is not a number.
double Reach(std::span<const Curve> curves) {
  double reach = 0;
  const auto include = [&](double points) {
    reach = std::isnan(points) ? HUGE_VAL : std::max(reach, std::abs(points));
  };
  for (const Curve& curve : curves) {
    for (const Curve::Knot& knot : curve.knots) include(knot.points);
    for (const double points : curve.category_points) include(points);
    include(curve.unseen_points);
    include(curve.missing_points);
  }
  return reach;
}

// The predictor's tree has been checked.
absl::Status CheckScorecard(const Predictor& predictor, const Schema& schema) {
  const Scorecard& card = *predictor.card;
  NSNT_RETURN_IF_ERROR(Require(
      !predictor.network && predictor.objective.link != Link::kShares && schema.treatment.empty(),
      "a scorecard cannot have a network, class shares or a treatment"));
  std::vector<double> reaches;
  reaches.reserve(card.items.size());
  for (int previous = -1; const Scorecard::Item& item : card.items) {
    const auto suits = [&](const Curve& c) { return IsSound(c, schema.features[item.feature]); };
    reaches.push_back(Reach(item.curves));
    NSNT_RETURN_IF_ERROR(Require(item.feature > previous && IsFeature(schema, item.feature) &&
                                     std::ssize(item.curves) == predictor.objective.ScoreCount() &&
                                     std::ranges::all_of(item.curves, suits) &&
                                     reaches.back() < kMaxCardScore,
                                 "a curve of the scorecard is invalid"));
    previous = item.feature;
  }
  NSNT_RETURN_IF_ERROR(Require(card.weights.size() == predictor.tree.leaves.size(),
                               "the rules and their weights differ in number"));
  for (size_t rule = 0; rule < card.weights.size(); ++rule) {
    const std::vector<double>& weights = card.weights[rule];
    NSNT_RETURN_IF_ERROR(Require(weights.size() == card.items.size() &&
                                     std::ranges::all_of(weights, [](double w) { return w >= 0; }),
                                 "a rule's weights are invalid"));
    const double reach = std::inner_product(weights.begin(), weights.end(), reaches.begin(), 0.0);
    for (const Formula& points : predictor.tree.leaves[rule].scores) {
      NSNT_RETURN_IF_ERROR(
          Require(points.terms.empty() && std::abs(points.intercept) + reach < kMaxCardScore,
                  "a rule of the scorecard has terms or could overflow"));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckPredictor(const Predictor& predictor, const Schema& schema) {
  const Link link = predictor.objective.link;
  NSNT_RETURN_IF_ERROR(Require(predictor.objective.IsValid(), "the link does not suit the target"));
  NSNT_RETURN_IF_ERROR(CheckShape(predictor.tree));
  for (const Split& split : predictor.tree.splits) {
    NSNT_RETURN_IF_ERROR(Require(IsSound(split, schema), "a split does not suit the features"));
  }
  const int scores = predictor.objective.ScoreCount();
  for (const Leaf& leaf : predictor.tree.leaves) {
    NSNT_RETURN_IF_ERROR(Require(std::ssize(leaf.scores) == (predictor.IsExact() ? scores : 0),
                                 "a leaf has the wrong number of scores"));
    for (const Formula& formula : leaf.scores) {
      NSNT_RETURN_IF_ERROR(Require(IsSound(formula, link, schema), "a leaf's score is invalid"));
    }
  }
  const bool may_have_floor = (predictor.network || predictor.card) &&
                              predictor.objective.task == Task::kRegression &&
                              link == Link::kIdentity;
  NSNT_RETURN_IF_ERROR(Require(
      predictor.floor == -HUGE_VAL || (may_have_floor && std::abs(predictor.floor) < kMaxCardScore),
      "the floor is invalid, or the model cannot have one"));
  if (predictor.card) return CheckScorecard(predictor, schema);
  if (predictor.IsExact()) return absl::OkStatus();
  const NetworkSpec& spec = predictor.network->Spec();
  NSNT_RETURN_IF_ERROR(CheckNetwork(spec, schema));
  return Require(link != Link::kShares && schema.treatment.empty() &&
                     std::ssize(spec.layers.back().units) == scores,
                 "the network's outputs do not suit the target");
}

// The kernels use the scaled cell as the index, so the scale must leave it as it is.
bool IsSoundLookup(const Input& input, const Feature& feature, Scale scale) {
  return feature.IsCategorical() && input.values.size() == feature.categories.size() &&
         input.values.size() <= kMaxLookupValues && scale.center == 0 && scale.scale == 1 &&
         std::ranges::all_of(input.values, [](float value) { return std::isfinite(value); });
}

bool IsSound(const Input& input, const Schema& schema, std::span<const Scale> scales) {
  if (!(std::abs(input.low) + std::abs(input.high) < kMaxSignal)) return false;
  if (!IsFeature(schema, input.feature)) return false;
  if (input.kind != Input::Kind::kLookup && !input.values.empty()) return false;
  switch (input.kind) {
    case Input::Kind::kValue:
      return IsNumber(schema, input.feature);
    case Input::Kind::kRamp:
      return IsNumber(schema, input.feature) && std::abs(input.high - input.low) > 1 / kMaxSignal;
    case Input::Kind::kCategory:
      return IsCategory(schema, input.feature, input.category);
    case Input::Kind::kMissing:
      return true;
    case Input::Kind::kLookup:
      return IsSoundLookup(input, schema.features[input.feature], scales[input.feature]);
  }
  return false;
}

// The greatest magnitude of the input's signal.
double Reach(const Input& input) {
  double reach = input.kind == Input::Kind::kValue ? kCellLimit : 1;
  for (const double value : input.values) reach = std::max(reach, std::abs(value));
  return reach;
}

// The greatest magnitude that the unit's sum can reach, given that of each signal before its layer.
double Reach(const Unit& unit, std::span<const double> signals) {
  double reach = std::abs(unit.bias);
  for (const auto& [source, weight] : unit.connections) {
    if (!IsIndex(source, signals.size())) return kMaxSignal;
    reach += std::abs(weight) * std::max(1.0, signals[source]);
  }
  return reach;
}

bool IsSound(const DecisionRule& decision, const Schema& schema) {
  const std::vector<double>& factors = decision.class_factors;
  return IsIndex(decision.positive_class, 2) && decision.threshold >= 0 &&
         decision.threshold <= 1 && (factors.empty() || factors.size() == schema.classes.size()) &&
         std::ranges::all_of(factors, [](double f) { return std::isfinite(f) && f >= 0; });
}

bool HasSoundValues(const Message& message);

// `index` is that of an entry of a repeated field, and is otherwise unused.
bool IsSoundValue(const Message& message, const FieldDescriptor* field, int index) {
  const google::protobuf::Reflection& fields = *message.GetReflection();
  const bool repeated = field->is_repeated();
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return std::isfinite(repeated ? fields.GetRepeatedDouble(message, field, index)
                                    : fields.GetDouble(message, field));
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return HasSoundValues(repeated ? fields.GetRepeatedMessage(message, field, index)
                                     : fields.GetMessage(message, field));
    case FieldDescriptor::CPPTYPE_INT64:
      return repeated || static_cast<uint64_t>(fields.GetInt64(message, field)) <= kMaxCount;
    case FieldDescriptor::CPPTYPE_ENUM:
      return repeated ||
             field->enum_type()->FindValueByNumber(fields.GetEnumValue(message, field)) != nullptr;
    default:
      return true;
  }
}

// Every number is finite, every count is plausible and every enum value is known.
bool HasSoundValues(const Message& message) {
  std::vector<const FieldDescriptor*> present;
  message.GetReflection()->ListFields(message, &present);
  for (const FieldDescriptor* field : present) {
    const int size = field->is_repeated() ? message.GetReflection()->FieldSize(message, field) : 1;
    for (int index = 0; index < size; ++index) {
      if (!IsSoundValue(message, field, index)) return false;
    }
  }
  return true;
}

bool IsSound(const v1::LeafEvidence& evidence, const Model& model) {
  const Objective& objective = model.predictor.objective;
  const int outputs = objective.OutputCount();
  const v1::Outcome& outcome = evidence.outcome();
  return HasSoundValues(evidence) && evidence.typical_outputs_size() == outputs &&
         evidence.output_ranges_size() == outputs &&
         evidence.mean_scores_size() == objective.ScoreCount() &&
         outcome.means_size() == (outcome.rows() > 0 ? outputs : 0) &&
         (outcome.intervals().empty() || outcome.intervals_size() == outcome.means_size()) &&
         evidence.has_effect() != model.schema.treatment.empty();
}

absl::Status CheckIntervals(const Model& model) {
  const OutcomeIntervals& intervals = model.intervals;
  const std::vector<double>& multiples = intervals.multiples;
  if (multiples.empty()) return absl::OkStatus();
  NSNT_RETURN_IF_ERROR(Require(
      model.predictor.objective.task == Task::kRegression && std::isfinite(intervals.log_spread) &&
          std::ranges::all_of(multiples, [](double m) { return std::isfinite(m) && m >= 0; }) &&
          std::ranges::is_sorted(multiples),
      "the intervals are invalid, or the model cannot have any"));
  const Schema schema = SpreadSchema(model.schema);
  for (const Tree& tree : intervals.trees) {
    NSNT_RETURN_IF_ERROR(CheckPredictor({.tree = tree}, schema));
  }
  return absl::OkStatus();
}

absl::Status CheckEvidence(const Model& model) {
  NSNT_RETURN_IF_ERROR(Require(model.evidence.size() == model.predictor.tree.leaves.size(),
                               "the leaves and their evidence differ in number"));
  bool supported = false;
  for (const v1::LeafEvidence& evidence : model.evidence) {
    NSNT_RETURN_IF_ERROR(Require(IsSound(evidence, model), "a leaf's evidence is invalid"));
    supported |= evidence.support() > 0;
  }
  return Require(supported, "no leaf has any support");
}

}  // namespace

absl::Status CheckNetwork(const NetworkSpec& spec, const Schema& schema) {
  const auto is_scale = [](Scale s) { return Finite({s.center, s.scale}) && s.scale > 0; };
  NSNT_RETURN_IF_ERROR(
      Require(spec.scales.size() == schema.features.size() &&
                  std::ranges::all_of(spec.scales, is_scale) && is_scale(spec.output) &&
                  Finite({std::abs(spec.output.center) + spec.output.scale * kMaxSignal}),
              "the network's scales are invalid"));
  NSNT_RETURN_IF_ERROR(Require(!spec.layers.empty() && !spec.layers.back().units.empty() &&
                                   spec.layers.back().activation == Layer::Activation::kLinear,
                               "the network does not end in a linear layer"));
  std::vector<double> reaches;  // Bounding every signal rules out overflow, and so NaN.
  for (const Input& input : spec.inputs) {
    NSNT_RETURN_IF_ERROR(
        Require(IsSound(input, schema, spec.scales), "a network input is invalid"));
    reaches.push_back(Reach(input));
  }
  for (const Layer& layer : spec.layers) {
    const size_t before = reaches.size();
    for (const Unit& unit : layer.units) {
      const double reach = Reach(unit, std::span(reaches).first(before));
      NSNT_RETURN_IF_ERROR(Require(
          (1 + reach) * (1 + std::abs(layer.contrast)) + std::abs(layer.offset) < kMaxSignal,
          "a network unit reads no signal or could overflow"));
      const bool bounded = layer.activation != Layer::Activation::kLinear;
      reaches.push_back(bounded ? 1 + std::abs(layer.offset) : reach);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckModel(const Model& model) {
  NSNT_RETURN_IF_ERROR(CheckPredictor(model.predictor, model.schema));
  NSNT_RETURN_IF_ERROR(
      Require(IsSound(model.decision, model.schema), "the decision rule is invalid"));
  NSNT_RETURN_IF_ERROR(CheckEvidence(model));
  NSNT_RETURN_IF_ERROR(CheckIntervals(model));
  NSNT_RETURN_IF_ERROR(
      Require((model.options.kind() == v1::MODEL_KIND_CAUSAL) != model.schema.treatment.empty(),
              "the model's kind does not suit its columns"));
  NSNT_RETURN_IF_ERROR(Require(
      (model.options.kind() == v1::MODEL_KIND_SCORECARD) == (model.predictor.card != nullptr),
      "the model's kind does not match whether it has a scorecard"));
  NSNT_RETURN_IF_ERROR(Require(
      model.reason_codes.empty() || model.reason_codes.size() == model.schema.features.size(),
      "the features and their reason codes differ in number"));
  NSNT_RETURN_IF_ERROR(CheckTrends(model.predictor, model.schema, model.trends));
  return Require(HasSoundValues(model.options) && HasSoundValues(model.report),
                 "the options or the report hold an invalid value");
}

}  // namespace nsnt
