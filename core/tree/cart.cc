#include "core/tree/cart.h"

#include <utility>

#include "core/base/status_macros.h"
#include "core/tree/axis_finder.h"
#include "core/tree/criterion.h"
#include "core/tree/summary.h"

namespace nsnt {

std::unique_ptr<SplitFinder> MakeCartFinder(const Dataset& data, RowSpan rows, const Job& job) {
  return WithCartCriterion(data, [&]<typename Criterion>(Criterion criterion) {
    return std::unique_ptr<SplitFinder>(
        std::make_unique<AxisFinder<Criterion>>(data, rows, std::move(criterion), job));
  });
}

absl::StatusOr<Tree> GrowCart(const Dataset& data, RowSpan rows, const GrowthLimits& limits,
                              const Job& job) {
  NSNT_ASSIGN_OR_RETURN(Tree tree,
                        Grow(data.table, rows, *MakeCartFinder(data, rows, job), limits, job));
  return WithLeafMeans(std::move(tree), data, rows);
}

Tree WithLeafMeans(Tree tree, const Dataset& data, RowSpan rows) {
  PerNode<TargetSummary> nodes = SummarizeNodes(tree, data, rows, TargetSummary(data.schema));
  for (int split = 0; split < tree.SplitCount(); ++split) {
    for (const NodeId child : {tree.children[split].left, tree.children[split].right}) {
      if (nodes[child].Weight() == 0) nodes[child] = nodes[split];
    }
  }
  for (int leaf = 0; leaf < tree.LeafCount(); ++leaf) {
    tree.leaves[leaf].scores.clear();
    for (const double mean : nodes[LeafNode(leaf)].Means()) {
      tree.leaves[leaf].scores.push_back({.intercept = mean});
    }
  }
  return tree;
}

}  // namespace nsnt
