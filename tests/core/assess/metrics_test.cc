// Figures without their working come from scikit-learn's metrics on the same rows.
#include "core/assess/metrics.h"

#include <gtest/gtest.h>

#include <cmath>
#include <utility>
#include <vector>

#include "core/model/predict.h"
#include "tests/support/random_model.h"

namespace nsnt {
namespace {

constexpr double kTolerance = 1e-12;

v1::Scores Score(size_t width, std::vector<double> outputs, Dataset data,
                 const DecisionRule& decision = {}) {
  ScoreMatrix matrix(data.RowCount(), width);
  matrix.values = std::move(outputs);
  data.weights.resize(data.RowCount(), 1);
  return ScoreOutputs(matrix, decision, data, AllRows(data.RowCount()));
}

TEST(Scores, WeightedRegressionAtAnyMagnitude) {
  for (const double unit : {1.0, 1e300, 1e-300}) {
    const v1::Scores scores =
        Score(1, {2.5 * unit, 0, 2 * unit, 8 * unit},
              {.target = {3 * unit, -0.5 * unit, 2 * unit, 7 * unit}, .weights = {1, 2, 3, 1}});
    EXPECT_NEAR(scores.r2(), 0.9543761638733705, kTolerance);
    EXPECT_NEAR(scores.rmse() / unit, 0.5, kTolerance);
    EXPECT_NEAR(scores.mae() / unit, 0.35714285714285715, kTolerance);
    EXPECT_FALSE(scores.has_accuracy());
  }
}

TEST(Scores, WeightedBinaryWithTies) {
  std::vector<double> outputs;
  for (const double p : {0.15, 0.85, 0.45, 0.45, 0.65, 0.65, 0.85, 0.05}) {
    outputs.insert(outputs.end(), {1 - p, p});
  }
  const Dataset data{.target = {0, 1, 1, 0, 1, 0, 1, 0}, .weights = {1, 2, 1, 3, 1, 1, 2, 1}};
  const v1::Scores scores = Score(2, outputs, data);
  EXPECT_NEAR(scores.accuracy(), 0.8333333333333334, kTolerance);
  EXPECT_NEAR(scores.roc_auc(), 0.9166666666666667, kTolerance);
  EXPECT_NEAR(scores.log_loss(), 0.4113759734126825, kTolerance);
  EXPECT_NEAR(scores.calibration_error(), (0.05 + 0.15 + 0.8 + 0.3 + 0.6) / 12, kTolerance);
  ASSERT_EQ(scores.calibration_size(), 5);
  EXPECT_EQ(scores.calibration(2).rows(), 2);
  EXPECT_NEAR(scores.calibration(2).predicted(), 0.45, kTolerance);
  EXPECT_NEAR(scores.calibration(2).observed(), 0.25, kTolerance);
  // A row at the threshold is positive.
  EXPECT_NEAR(Score(2, outputs, data, {.threshold = 0.45}).accuracy(), 8.0 / 12, kTolerance);
}

TEST(Scores, ThreeClasses) {
  const v1::Scores scores = Score(3,
                                  {0.7, 0.2, 0.1, 0.2, 0.5, 0.3, 0.2, 0.5, 0.3,  //
                                   0.1, 0.1, 0.8, 0.4, 0.35, 0.25, 0.5, 0.1, 0.4},
                                  {.target = {0, 1, 2, 2, 1, 0}});
  EXPECT_NEAR(scores.accuracy(), 4.0 / 6, kTolerance);
  EXPECT_NEAR(scores.roc_auc(), 0.875, kTolerance);
  EXPECT_NEAR(scores.log_loss(), 0.7033179641995745, kTolerance);
}

TEST(Scores, BalancedAccuracyAveragesTheClassesPresent) {
  const v1::Scores scores =
      Score(3, {1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0}, {.target = {0, 0, 0, 2}});
  EXPECT_EQ(scores.accuracy(), 0.75);
  EXPECT_EQ(scores.balanced_accuracy(), 0.5);
  EXPECT_TRUE(std::isfinite(scores.log_loss()));
}

TEST(Scores, UndefinedFiguresAreUnset) {
  EXPECT_FALSE(Score(1, {1, 2}, {.target = {0.1, 0.1}}).has_r2());
  EXPECT_FALSE(Score(2, {0.4, 0.6, 0.3, 0.7}, {.target = {1, 1}}).has_roc_auc());
  EXPECT_FALSE(Score(1, {1, 2}, {.target = {0, 1}, .treated = {1, 1}}).has_qini());
  EXPECT_FALSE(Score(1, {}, {}).has_rmse());
}

TEST(Scores, QiniRewardsRankingThoseWhoGainFirst) {
  const Dataset trial{.target = {1, 0, 0, 0}, .treated = {1, 0, 1, 0}};
  // The curve rises to 1/4 a row over the first half and stays: 3/16, against 2/16 at random.
  EXPECT_EQ(Score(1, {2, 2, 1, 1}, trial).qini(), 1.0 / 16);
  EXPECT_EQ(Score(1, {1, 1, 2, 2}, trial).qini(), -1.0 / 16);
  EXPECT_EQ(Score(1, {1, 1, 1, 1}, trial).qini(), 0);
  EXPECT_FALSE(Score(1, {2, 2, 1, 1}, trial).has_rmse());
}

TEST(Predict, AnswersAsThePredictorDoesWhateverTheBatchMates) {
  for (const auto& [model, rows] : SampleModels()) {
    const Answers all = Answer(model.predictor, rows);
    EXPECT_EQ(all.scores.values, model.predictor.Scores(rows).values);
    for (RowIndex row = 0; row < rows.RowCount(); row += 7) {
      const Answers alone = Answer(model.predictor, rows, RowList{row});
      EXPECT_EQ(alone.leaves[0], all.leaves[row]);
      EXPECT_TRUE(std::ranges::equal(alone.outputs.Row(0), all.outputs.Row(row)));
    }
  }
}

TEST(Predict, LeavesABadRowUnansweredAndFollowsTheThreshold) {
  const auto& [model, rows] = SampleModels()[2];
  Batch batch{.table = rows, .first_row = 100};
  batch.errors.emplace_back().set_row(101);
  const auto [predictions, leaves, form] = Predict(model, batch, /*with_rule_ids=*/true);
  EXPECT_EQ(leaves[1], kNoLeaf);
  EXPECT_EQ(predictions.rule_ids(1), "");
  EXPECT_EQ(predictions.prediction().texts(1), "");
  EXPECT_TRUE(IsMissing(predictions.probabilities(0).numbers(1)));
  EXPECT_EQ(predictions.errors_size(), 1);
  for (int row = 2; row < std::ssize(leaves); ++row) {
    EXPECT_EQ(predictions.rule_ids(row), RuleId(model.predictor.tree.FindLeaf(rows.Row(row))));
    EXPECT_EQ(predictions.prediction().texts(row),
              predictions.probabilities(0).numbers(row) >= 0.3 ? "class0" : "class1");
  }
}

}  // namespace
}  // namespace nsnt
