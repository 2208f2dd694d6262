#include "core/model/monotone.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"

namespace nsnt {
namespace {

// A feature whose trend is not proved.
using Unproved = std::optional<int>;

// Whether a term reads the value of a feature that has a trend.
Unproved InTerms(const std::vector<Term>& terms, const Trends& trends) {
  for (const Term& term : terms) {
    if (!term.IsIndicator() && trends[term.feature] != Trend::kFree) return term.feature;
  }
  return std::nullopt;
}

Unproved InScorecard(const Predictor& predictor, const Trends& trends) {
  for (const Split& split : predictor.tree.splits) {
    const bool axis = split.kind == Split::Kind::kAxis;
    if (axis && trends[split.feature] != Trend::kFree) return split.feature;
    if (const Unproved feature = InTerms(split.terms, trends)) return feature;
  }
  for (const Scorecard::Item& item : predictor.card->items) {
    const auto directed = [sign = trends.Sign(item.feature)](const Curve::Knot& knot) {
      return sign * knot.points;
    };
    if (!std::ranges::is_sorted(item.curves.front().knots, {}, directed)) return item.feature;
  }
  return std::nullopt;
}

// `sign` is -1 for a score that must move against the trends.
Unproved InTreeScore(const Tree& tree, const Trends& trends, size_t score, double sign) {
  using Range = std::ranges::minmax_result<double>;
  std::vector<Range> ranges(tree.splits.size());  // Of the leaves under each split.
  const auto range_of = [&](NodeId node) {
    if (!IsLeaf(node)) return ranges[node];
    const double value = tree.leaves[LeafIndex(node)].scores[score].intercept;
    return Range{value, value};
  };
  for (int index = tree.SplitCount() - 1; index >= 0; --index) {
    const Split& split = tree.splits[index];
    if (const Unproved feature = InTerms(split.terms, trends)) return feature;
    const Range left = range_of(tree.children[index].left);
    const Range right = range_of(tree.children[index].right);
    ranges[index] = {std::min(left.min, right.min), std::max(left.max, right.max)};
    const double way = split.kind == Split::Kind::kAxis ? sign * trends.Sign(split.feature) : 0;
    if ((way > 0 && left.max > right.min) || (way < 0 && left.min < right.max)) {
      return split.feature;
    }
  }
  return std::nullopt;
}

Unproved InTree(const Predictor& predictor, const Trends& trends, int first_with_trend) {
  const Tree& tree = predictor.tree;
  for (const Leaf& leaf : tree.leaves) {
    for (const Formula& formula : leaf.scores) {
      if (!formula.terms.empty()) return first_with_trend;
    }
  }
  if (predictor.objective.link != Link::kShares) return InTreeScore(tree, trends, 0, 1);
  const Unproved in_second = InTreeScore(tree, trends, 1, 1);
  return in_second ? in_second : InTreeScore(tree, trends, 0, -1);
}

// What a rise in a signal may do to the network's output.
struct Influence {
  bool raises = false;
  bool lowers = false;
};

Unproved InNetwork(const NetworkSpec& spec, const Trends& trends) {
  size_t signal = spec.inputs.size();
  for (const Layer& layer : spec.layers) signal += layer.units.size();
  std::vector<Influence> influences(signal);
  influences.back().raises = true;
  for (auto layer = spec.layers.rbegin(); layer != spec.layers.rend(); ++layer) {
    for (auto unit = layer->units.rbegin(); unit != layer->units.rend(); ++unit) {
      Influence own = influences[--signal];
      // The kernels approximate tanh, and the approximation is not promised to be monotone.
      if (layer->activation != Layer::Activation::kLinear) {
        own.raises = own.lowers = own.raises || own.lowers;
      }
      for (const auto& [source, weight] : unit->connections) {
        influences[source].raises |= (weight > 0 && own.raises) || (weight < 0 && own.lowers);
        influences[source].lowers |= (weight > 0 && own.lowers) || (weight < 0 && own.raises);
      }
    }
  }
  for (size_t index = 0; index < spec.inputs.size(); ++index) {
    const Input& input = spec.inputs[index];
    if (input.kind == Input::Kind::kMissing) continue;
    const bool downward = input.kind == Input::Kind::kRamp && input.high < input.low;
    const double way = trends.Sign(input.feature) * (downward ? -1 : 1);
    if ((way > 0 && influences[index].lowers) || (way < 0 && influences[index].raises)) {
      return input.feature;
    }
  }
  return std::nullopt;
}

// Whether the model has one score, or the shares of two classes.
bool HasOneDirection(const Objective& objective) {
  switch (objective.link) {
    case Link::kIdentity:
    case Link::kLogistic:
    case Link::kLog:
      return true;
    case Link::kShares:
      return objective.classes == 2;
    case Link::kSoftmax:
      return false;
  }
  std::abort();
}

}  // namespace

absl::Status CheckTrends(const Predictor& predictor, const Schema& schema, const Trends& trends) {
  if (!trends.Any()) return absl::OkStatus();
  if (trends.of_feature.size() != schema.features.size()) {
    return absl::InvalidArgumentError("the features and their trends differ in number");
  }
  std::optional<int> first;
  for (int feature = 0; feature < schema.FeatureCount(); ++feature) {
    if (trends[feature] == Trend::kFree) continue;
    if (schema.features[feature].IsCategorical() || !HasOneDirection(predictor.objective)) {
      return absl::InvalidArgumentError("a trend does not suit its feature or the target");
    }
    first = first.value_or(feature);
  }
  if (!first) return absl::OkStatus();
  const Unproved feature = predictor.network ? InNetwork(predictor.network->Spec(), trends)
                           : predictor.card  ? InScorecard(predictor, trends)
                                             : InTree(predictor, trends, *first);
  if (!feature) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("the model claims to be monotone in \"",
                                                 schema.features[*feature].name,
                                                 "\", but its structure does not guarantee that"));
}

}  // namespace nsnt
