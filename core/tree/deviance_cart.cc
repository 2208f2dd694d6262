#include "core/tree/deviance_cart.h"

#include <algorithm>
#include <cmath>

#include "core/tree/axis_finder.h"
#include "core/tree/criterion.h"
#include "core/tree/summary.h"

namespace nsnt {
namespace {

// Far under any real mean, as training scales the target to a mean of 1.
constexpr double kLeastNodeMean = 1e-12;

// The deviance that a split saves is that of each side's mean from the node's.
class DevianceDrop : public SquaredError {
 public:
  explicit DevianceDrop(const TrainingSet& set)
      : SquaredError(set.data), target_(set.data.target), objective_(set.objective) {}

  bool Focus(RowSpan rows) {
    origin_ = target_[rows.front()];  // The sums are measured from it.
    return SquaredError::Focus(rows);
  }

  double Gain(const double* left, const double* total) const {
    const double right_weight = total[kWeight] - left[kWeight];
    if (right_weight <= 0) return kNoGain;
    const double mean = Mean(total[kTarget], total[kWeight]);
    return left[kWeight] * objective_.Deviance(Mean(left[kTarget], left[kWeight]), mean) +
           right_weight *
               objective_.Deviance(Mean(total[kTarget] - left[kTarget], right_weight), mean);
  }

 private:
  double Mean(double sum, double weight) const {
    return std::max(kLeastNodeMean, origin_ + sum / weight);
  }

  const std::vector<double>& target_;
  Objective objective_;
  double origin_ = 0;
};

PerNode<double> CredibleMeans(const Tree& tree, const TrainingSet& set) {
  const PerNode<TargetSummary> nodes =
      SummarizeNodes(tree, set.data, set.rows, TargetSummary(set.data.schema));
  const auto events =
      std::ranges::count_if(set.rows, [&](RowIndex row) { return set.data.target[row] > 0; });
  const double prior_weight = nodes[tree.Root()].Weight() / std::max<double>(1, events);
  PerNode<double> means(tree);
  means[tree.Root()] = std::max(kLeastNodeMean, nodes[tree.Root()].Means()[0]);
  for (int split = 0; split < tree.SplitCount(); ++split) {
    for (const NodeId child : {tree.children[split].left, tree.children[split].right}) {
      const double credibility = nodes[child].Weight() / (nodes[child].Weight() + prior_weight);
      means[child] =
          std::max(kLeastNodeMean, std::lerp(means[split], nodes[child].Means()[0], credibility));
    }
  }
  return means;
}

}  // namespace

absl::StatusOr<Tree> GrowDevianceCart(const TrainingSet& set, const GrowthLimits& limits,
                                      const Job& job) {
  AxisFinder<DevianceDrop> finder(set.data, set.rows, DevianceDrop(set), job);
  return Grow(set.data.table, set.rows, finder, limits, job);
}

Tree WithCredibleMeans(Tree tree, const TrainingSet& set) {
  const PerNode<double> means = CredibleMeans(tree, set);
  for (int leaf = 0; leaf < tree.LeafCount(); ++leaf)
    tree.leaves[leaf].scores = {{.intercept = means[LeafNode(leaf)]}};
  return tree;
}

std::vector<double> DevianceGains(const Tree& tree, const TrainingSet& fitted, RowSpan scored) {
  const PerNode<double> means = CredibleMeans(tree, fitted);
  const PerNode<TargetSummary> nodes =
      SummarizeNodes(tree, fitted.data, scored, TargetSummary(fitted.data.schema));
  std::vector<double> gains(tree.splits.size());
  for (int split = 0; split < tree.SplitCount(); ++split) {
    for (const NodeId child : {tree.children[split].left, tree.children[split].right}) {
      const double actual = std::max(kLeastNodeMean, nodes[child].Means()[0]);
      gains[split] += nodes[child].Weight() * (fitted.objective.Deviance(actual, means[split]) -
                                               fitted.objective.Deviance(actual, means[child]));
    }
  }
  return gains;
}

}  // namespace nsnt
