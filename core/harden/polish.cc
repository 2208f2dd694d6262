#include "core/harden/polish.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "core/tree/prune.h"
#include "core/tree/summary.h"

namespace nsnt::hardening {
namespace {

struct BinSaving {
  double saving = 0;  // Of its rows, if they go right rather than left.
  size_t real_rows = 0;
};

// The rows at one split, with what each saves by going right.
struct NodeSavings {
  RowSpan rows;
  std::vector<double> savings;
  size_t real_rows = 0;
  size_t min_real_rows = 0;
};

// Replaces `best`, whose gain is what its right side saves, if a cut of `feature` saves more.
void OfferCuts(const TaughtRows& taught, const CuttableFeature& feature, const NodeSavings& node,
               SplitProposal& best) {
  std::vector<BinSaving> bins(feature.MissingBin() + 1);
  for (size_t i = 0; i < node.rows.size(); ++i) {
    BinSaving& bin = bins[feature.BinOf(node.rows[i])];
    bin.saving += node.savings[i];
    bin.real_rows += taught.IsReal(node.rows[i]) ? 1 : 0;
  }
  std::vector<Bin> order;
  for (Bin bin = 0; bin < bins.size(); ++bin) {
    if (bins[bin].real_rows > 0 || bins[bin].saving != 0) order.push_back(bin);
  }
  const bool has_gaps = !order.empty() && order.back() == feature.MissingBin();
  if (feature.IsCategorical()) {
    std::ranges::stable_sort(order, {}, [&](Bin bin) { return bins[bin].saving; });
  } else if (has_gaps && bins.back().saving < 0) {
    std::ranges::rotate(order, order.end() - 1);
  }
  BinSaving right;
  for (size_t left_count = order.size(); left_count-- > 1;) {
    right.saving += bins[order[left_count]].saving;
    right.real_rows += bins[order[left_count]].real_rows;
    // "Is missing" always sends gaps right.
    const bool only_gaps_left = left_count == 1 && order.front() == feature.MissingBin();
    if (right.saving <= best.gain || only_gaps_left ||
        std::min(right.real_rows, node.real_rows - right.real_rows) < node.min_real_rows) {
      continue;
    }
    best = {feature.SplitBetween(order, left_count, 2 * right.real_rows > node.real_rows),
            right.saving};
  }
}

}  // namespace

Tree PolishSplits(Tree tree, const TaughtRows& taught, std::span<const CuttableFeature> features,
                  const LeafLoss& loss, const GrowthLimits& limits) {
  const auto loss_below = [&](NodeId node, RowIndex row) {
    return loss(tree.FindLeaf(taught.table.Row(row), node), row);
  };
  RowList order = AllRows(taught.table.RowCount());
  PerNode<std::span<RowIndex>> members(tree);
  members[tree.Root()] = order;
  for (int index = 0; index < tree.SplitCount(); ++index) {
    const Children children = tree.children[index];
    NodeSavings node{.rows = members[index]};
    SplitProposal best{.split = tree.splits[index]};
    for (const RowIndex row : node.rows) {
      node.savings.push_back(loss_below(children.left, row) - loss_below(children.right, row));
      node.real_rows += taught.IsReal(row) ? 1 : 0;
      if (best.split.GoesRight(taught.table.Row(row))) best.gain += node.savings.back();
    }
    node.min_real_rows = limits.MinChildRows(node.real_rows);
    for (const CuttableFeature& feature : features) OfferCuts(taught, feature, node, best);
    tree.splits[index] = std::move(best.split);
    const size_t left_rows = PartitionRows(tree.splits[index], taught.table, members[index]);
    members[children.left] = members[index].first(left_rows);
    members[children.right] = members[index].subspan(left_rows);
  }
  return MergeFailingChildren(tree, taught.table, AllRows(taught.sources.size()),
                              [&](RowSpan child, size_t parent_rows) {
                                return child.size() >= limits.MinChildRows(parent_rows);
                              });
}

}  // namespace nsnt::hardening
