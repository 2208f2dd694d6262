#include <gtest/gtest.h>

#include "core/train/fit.h"
#include "tests/support/random_data.h"

namespace nsnt {
namespace {

constexpr size_t kTrainingRows = 400;

double HeldOutLoss(const Predictor& predictor, const Dataset& data) {
  const ScoreMatrix scores = predictor.Scores(data.table);
  double loss = 0;
  for (size_t row = kTrainingRows; row < data.RowCount(); ++row) {
    loss += predictor.objective.Loss(scores.Row(row), data.target[row]);
  }
  return loss;
}

class ExactTreeTest : public ::testing::TestWithParam<int> {};

TEST_P(ExactTreeTest, KeepsMostOfTheNetworksAccuracyAndObeysTheOptions) {
  Random random(1);
  const Dataset data = RandomDataset({.rows = 1000, .classes = GetParam()}, random);
  v1::TrainOptions options;
  options.set_exact(true);
  Problem problem = {.data = data, .options = options, .training = AllRows(kTrainingRows)};
  const Predictor network = FitNeuralTree(problem, {})->predictor;

  const Predictor exact = FitExactTree(problem, network, {})->predictor;
  EXPECT_TRUE(exact.IsExact());
  EXPECT_EQ(exact.objective.link, network.objective.link);
  EXPECT_LT(HeldOutLoss(exact, data), 1.5 * HeldOutLoss(network, data));

  options.set_max_terms(1);
  options.set_max_leaves(4);
  const Tree small = FitExactTree(problem, network, {})->predictor.tree;
  EXPECT_LE(small.LeafCount(), 4);
  for (const Leaf& leaf : small.leaves) {
    for (const Formula& formula : leaf.scores) EXPECT_LE(formula.terms.size(), 1);
  }

  problem.leaf_limit = 1;
  EXPECT_EQ(FitExactTree(problem, network, {})->predictor.tree.LeafCount(), 1);
}

INSTANTIATE_TEST_SUITE_P(Classes, ExactTreeTest, ::testing::Values(0, 2, 3));

}  // namespace
}  // namespace nsnt
