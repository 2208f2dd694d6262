#include "core/tree/growth.h"

#include <span>
#include <tuple>
#include <utility>

#include "core/base/status_macros.h"
#include "core/tree/router.h"

namespace nsnt {
namespace {

// A leaf that may yet be split, with its stretch of the shared row list.
struct OpenLeaf {
  int leaf = 0;
  int depth = 0;
  std::span<RowIndex> rows;
  SplitProposal proposal;
};

// Of equal gains the shallower leaf goes first, then the older.
bool SplitsLater(const OpenLeaf& a, const OpenLeaf& b) {
  return std::tie(a.proposal.gain, b.depth, b.leaf) < std::tie(b.proposal.gain, a.depth, a.leaf);
}

}  // namespace

size_t SplitFinder::Divide(const Split& split, const Table& table, std::span<RowIndex> rows) {
  return PartitionRows(split, table, rows);
}

absl::StatusOr<Tree> Grow(const Table& table, RowSpan rows, SplitFinder& finder,
                          const GrowthLimits& limits, const Job& job) {
  Tree tree;
  std::vector<OpenLeaf> open;  // A heap.
  const auto consider = [&](int leaf, int depth, std::span<RowIndex> members) {
    const size_t min_child_rows = std::max<size_t>(1, limits.MinChildRows(members.size()));
    if (tree.LeafCount() >= limits.max_leaves || depth >= limits.max_depth ||
        members.size() < 2 * min_child_rows) {
      return;
    }
    if (std::optional<SplitProposal> proposal = finder.Find(members, min_child_rows)) {
      open.push_back({leaf, depth, members, *std::move(proposal)});
      std::ranges::push_heap(open, SplitsLater);
    }
  };

  RowList order(rows.begin(), rows.end());
  consider(0, 0, order);
  while (!open.empty() && tree.LeafCount() < limits.max_leaves && !job.Cancelled()) {
    std::ranges::pop_heap(open, SplitsLater);
    OpenLeaf next = std::move(open.back());
    open.pop_back();
    const size_t left_rows = finder.Divide(next.proposal.split, table, next.rows);
    const int right = tree.SplitLeaf(next.leaf, std::move(next.proposal.split));
    consider(next.leaf, next.depth + 1, next.rows.first(left_rows));
    consider(right, next.depth + 1, next.rows.subspan(left_rows));
  }
  NSNT_RETURN_IF_ERROR(job.Check());
  return FirstLeaves(tree, tree.LeafCount());
}

size_t PartitionRows(const Split& split, const Table& table, std::span<RowIndex> rows) {
  return WithRouter(split, table, [&](auto goes_right) { return PartitionBy(goes_right, rows); });
}

std::vector<RowList> RowsByLeaf(const Tree& tree, const Table& table, RowSpan rows) {
  std::vector<RowList> by_leaf(tree.leaves.size());
  const std::vector<int> leaves = FindLeaves(tree, table, rows);
  for (size_t i = 0; i < rows.size(); ++i) by_leaf[leaves[i]].push_back(rows[i]);
  return by_leaf;
}

}  // namespace nsnt
