// The shape whose leaves hold the scores.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "core/model/condition.h"
#include "core/model/contributions.h"
#include "core/model/monotone.h"
#include "core/model/require.h"
#include "core/model/shape.h"
#include "core/objective/meaning.h"

namespace nsnt {
namespace {

// The value of `formula` where each input is at its mean in the leaf.
double Center(const Formula& formula) {
  double center = formula.intercept;
  for (const Term& term : formula.terms) center += term.coefficient * term.mean;
  return center;
}

// Each split on the row's path is credited with the change in the mean score that it
// brings, and each term of the leaf's formula with its move away from the leaf's mean.
class PathAttributor : public Attributor {
 public:
  PathAttributor(const Model& model, std::span<const Path> paths)
      : model_(model), tree_(model.predictor.tree), paths_(paths), means_(tree_.splits.size()) {
    for (int leaf = 0; leaf < tree_.LeafCount(); ++leaf) {
      Mean& mean = leaf_means_.emplace_back();
      mean.rows = Support(model.evidence[leaf]);
      for (const Formula& formula : tree_.leaves[leaf].scores) {
        mean.scores.push_back(Center(formula));
      }
    }
    for (int split = tree_.SplitCount() - 1; split >= 0; --split) {
      const Mean& left = MeanOf(tree_.children[split].left);
      const Mean& right = MeanOf(tree_.children[split].right);
      Mean& mean = means_[split];
      mean.rows = left.rows + right.rows;
      for (size_t i = 0; i < left.scores.size(); ++i) {
        mean.scores.push_back(std::lerp(left.scores[i], right.scores[i], right.rows / mean.rows));
      }
    }
  }

  Attribution Attribute(const Cells& row, int leaf, int label) const override {
    const auto [score, sign] = ScoreOfClass(model_.predictor.objective, label);
    Attribution result{.baseline = sign * MeanOf(tree_.Root()).scores[score],
                       .values = std::vector<double>(row.size())};
    for (const PathStep& step : paths_[leaf]) {
      const Children& children = tree_.children[step.split];
      const double change = MeanOf(step.right ? children.right : children.left).scores[score] -
                            means_[step.split].scores[score];
      Credit(tree_.splits[step.split], step.right, row, sign * change, result.values);
    }
    const Formula& formula = tree_.leaves[leaf].scores[score];
    for (const Term& term : formula.terms) {
      const double move = term.Input(row[term.feature]) - term.mean;
      result.values[term.feature] += sign * term.coefficient * move;
    }
    const double clamp = formula.Evaluate(row) - SumTerms(formula.intercept, formula.terms, row);
    if (clamp != 0) result.clamp = sign * clamp;
    return result;
  }

 private:
  struct Mean {
    double rows = 0;
    std::vector<double> scores;
  };

  const Mean& MeanOf(NodeId node) const {
    return IsLeaf(node) ? leaf_means_[LeafIndex(node)] : means_[node];
  }

  // An oblique split's change goes to the terms that push the sum, from where a typical row has it,
  // toward the side taken. Where none does, it goes to all by their usual size.
  void Credit(const Split& split, bool right, const Cells& row, double change,
              std::vector<double>& values) const {
    if (split.kind != Split::Kind::kOblique) {
      values[split.feature] += change;
      return;
    }
    std::vector<double> shares;
    for (const Term& term : split.terms) {
      const double typical = term.Input(model_.schema.features[term.feature].typical);
      const double push = term.coefficient * (term.Input(row[term.feature]) - typical);
      shares.push_back(std::max(0.0, right ? push : -push));
    }
    const auto sum = [&] { return std::accumulate(shares.begin(), shares.end(), 0.0); };
    if (!std::isnormal(sum())) {
      std::ranges::transform(split.terms, shares.begin(), [&](const Term& term) {
        return std::max(TermSpread(model_.schema, term), std::numeric_limits<double>::min());
      });
    }
    const double total = sum();
    for (size_t i = 0; i < shares.size(); ++i) {
      values[split.terms[i].feature] += change * (shares[i] / total);
    }
  }

  const Model& model_;
  const Tree& tree_;
  std::span<const Path> paths_;
  std::vector<Mean> means_;  // Of each split.
  std::vector<Mean> leaf_means_;
};

// `sign` is -1 for a score that must move against the trends.
std::optional<int> InTreeScore(const Tree& tree, const Trends& trends, size_t score, double sign) {
  using Range = std::ranges::minmax_result<double>;
  std::vector<Range> ranges(tree.splits.size());  // Of the leaves under each split.
  const auto range_of = [&](NodeId node) {
    if (!IsLeaf(node)) return ranges[node];
    const double value = tree.leaves[LeafIndex(node)].scores[score].intercept;
    return Range{value, value};
  };
  for (int index = tree.SplitCount() - 1; index >= 0; --index) {
    const Split& split = tree.splits[index];
    if (const std::optional<int> feature = TrendInTerms(split.terms, trends)) return feature;
    const Range left = range_of(tree.children[index].left);
    const Range right = range_of(tree.children[index].right);
    ranges[index] = {std::min(left.min, right.min), std::max(left.max, right.max)};
    const double way = AsksHowGreat(split) ? sign * trends.Sign(split.feature) : 0;
    if ((way > 0 && left.max > right.min) || (way < 0 && left.min < right.max)) {
      return split.feature;
    }
  }
  return std::nullopt;
}

class PlainTree : public Shape {
 public:
  const char* Name() const override { return "tree"; }

  std::unique_ptr<const Attributor> MakeAttributor(const Model& model,
                                                   std::span<const Path> paths) const override {
    return std::make_unique<PathAttributor>(model, paths);
  }

  absl::Status Check(const Predictor& predictor, const Schema& /*schema*/) const override {
    return Require(predictor.floor == -HUGE_VAL, "a tree cannot have a floor");
  }

  std::optional<int> UnprovedTrend(const Predictor& predictor,
                                   const Trends& trends) const override {
    const Tree& tree = predictor.tree;
    for (const Leaf& leaf : tree.leaves) {
      for (const Formula& formula : leaf.scores) {
        if (formula.terms.empty()) continue;
        int first = 0;
        while (trends[first] == Trend::kFree) ++first;
        return first;
      }
    }
    if (predictor.objective.link != Link::kShares) return InTreeScore(tree, trends, 0, 1);
    const std::optional<int> in_second = InTreeScore(tree, trends, 1, 1);
    return in_second ? in_second : InTreeScore(tree, trends, 0, -1);
  }

 private:
  Parts OwnParts() const override { return {}; }
};

}  // namespace

std::shared_ptr<const Shape> TreeShape() { return std::make_shared<PlainTree>(); }

}  // namespace nsnt
