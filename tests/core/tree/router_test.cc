#include "core/tree/router.h"

#include <gtest/gtest.h>

#include <cstddef>
#include <vector>

#include "tests/support/random_data.h"

namespace nsnt {
namespace {

// The counts lie on both sides of each size at which the router changes its ways.
TEST(Router, AgreesWithOneRowAtATime) {
  for (int seed = 0; seed < 12; ++seed) {
    Random random(seed);
    const Dataset data = RandomDataset({.rows = 100, .missing_share = 0.2}, random);
    const Tree tree = RandomTree(data,
                                 {.leaves = 1 + 5 * seed,
                                  .scores = 1 + seed % 3,
                                  .oblique = seed % 2 == 1,
                                  .formulas = true},
                                 random);
    const Table table = WithEdgeRows(data, tree);
    for (const size_t count : {0, 1, 15, 16, 100, 4097}) {
      RowList rows(count);
      for (RowIndex& row : rows) row = static_cast<RowIndex>(random.Below(table.RowCount()));

      std::vector<int> leaves;
      std::vector<double> scores;
      for (const RowIndex row : rows) {
        leaves.push_back(tree.FindLeaf(table.Row(row)));
        for (const Formula& formula : tree.leaves[leaves.back()].scores) {
          scores.push_back(formula.Evaluate(table.Row(row)));
        }
      }
      ASSERT_EQ(FindLeaves(tree, table, rows), leaves) << seed;
      const LeafAnswers answers = EvaluateLeaves(tree, table, rows);
      ASSERT_EQ(answers.leaves, leaves) << seed;
      ASSERT_EQ(answers.scores.values, scores) << seed;
    }
  }
}

}  // namespace
}  // namespace nsnt
