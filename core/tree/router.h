// Takes many rows through a tree, a split at a time, which is several times faster than
// Tree::FindLeaf on each and gives the same leaves.
#ifndef NSNT_CORE_TREE_ROUTER_H_
#define NSNT_CORE_TREE_ROUTER_H_

#include <vector>

#include "core/data/table.h"
#include "core/objective/objective.h"
#include "core/tree/tree.h"

namespace nsnt {

// Calls `use` with a function from a row of `table` to Split::GoesRight for it. For a plain axis
// split that function is one comparison.
template <typename Use>
auto WithRouter(const Split& split, const Table& table, const Use& use) {
  if (split.kind != Split::Kind::kAxis || !split.codes.empty()) {
    return use([&](RowIndex row) { return split.GoesRight(table.Row(row)); });
  }
  const double* cells = table.columns[split.feature].data();
  const double threshold = split.threshold;
  // Every comparison with a missing cell is false.
  if (split.missing_right) return use([=](RowIndex row) { return !(cells[row] < threshold); });
  return use([=](RowIndex row) { return cells[row] >= threshold; });
}

// The leaf of each of `rows`.
std::vector<int> FindLeaves(const Tree& tree, const Table& table, RowSpan rows);

struct LeafAnswers {
  std::vector<int> leaves;
  ScoreMatrix scores;
};

// The leaf of each of `rows`, and exactly what Formula::Evaluate gives there.
LeafAnswers EvaluateLeaves(const Tree& tree, const Table& table, RowSpan rows);

}  // namespace nsnt

#endif  // NSNT_CORE_TREE_ROUTER_H_
