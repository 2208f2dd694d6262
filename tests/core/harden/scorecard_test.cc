#include "core/harden/scorecard.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "core/model/predictor.h"
#include "core/tree/growth.h"
#include "tests/support/random_data.h"
#include "tests/support/simulation.h"

namespace nsnt {
namespace {

struct CardCase {
  Dataset data;
  Teacher teacher;
};

// Four features uniform on [0, 1), with `function` as both the target and the teacher.
CardCase CaseOf(const std::function<double(Table::RowView)>& function) {
  Random random(1);
  return {UniformDataset(500, 4, function, 0, random), [function](const Table& table) {
            ScoreMatrix scores(table.RowCount(), 1);
            for (size_t row = 0; row < table.RowCount(); ++row)
              scores.values[row] = function(table.Row(row));
            return scores;
          }};
}

FittedCard CardOf(const CardCase& given,
                  const CardOptions& options = {.teacher_loss = 0.1, .anchor_rounds = 50},
                  const Job& job = {}) {
  return HardenToCard(SetOf(given.data, AllRows(given.data.RowCount())), given.teacher, options,
                      job)
      .value();
}

std::vector<double> CardScores(const FittedCard& fitted, const Table& table) {
  return Predictor{.tree = fitted.tree, .shape = CardShape(fitted.card)}.Scores(table).values;
}

TEST(ScorecardTest, AnAdditiveTeacherGivesOneRuleAndLeavesUselessFeaturesOut) {
  const CardCase given =
      CaseOf([](Table::RowView row) { return 100 + 20 * std::abs(row[1] - 0.4) - 5 * row[3]; });
  const FittedCard fitted = CardOf(given);
  EXPECT_EQ(fitted.tree.LeafCount(), 1);
  ASSERT_EQ(fitted.card.items.size(), 2);
  EXPECT_EQ(fitted.card.items[0].feature, 1);
  EXPECT_EQ(fitted.card.items[1].feature, 3);
  EXPECT_THAT(CardScores(fitted, given.data.table),
              ::testing::Pointwise(::testing::DoubleNear(0.3), given.data.target));
  // The curves are centred, so the rule's points are the mean.
  EXPECT_NEAR(fitted.tree.leaves[0].scores[0].intercept,
              std::reduce(given.data.target.begin(), given.data.target.end()) / 500, 0.05);
}

TEST(ScorecardTest, ARuleReweightsTheCurveThatMattersMoreUnderIt) {
  const CardCase given =
      CaseOf([](Table::RowView row) { return (row[0] < 0.5 ? 1 : 3) * std::sin(5 * row[1]); });
  const FittedCard fitted = CardOf(given, {.limits = {.max_leaves = 2}, .teacher_loss = 0.01});
  ASSERT_EQ(fitted.tree.LeafCount(), 2);
  EXPECT_EQ(fitted.tree.splits[0].feature, 0);
  EXPECT_NEAR(fitted.tree.splits[0].threshold, 0.5, 0.02);
  const size_t item = std::ranges::find(fitted.card.items, 1, &Scorecard::Item::feature) -
                      fitted.card.items.begin();
  EXPECT_NEAR(fitted.card.weights[1][item] / fitted.card.weights[0][item], 3, 0.15);
}

TEST(ScorecardTest, TheNoisierTheTargetTheLessACurveFollowsItsTeachersQuirks) {
  CardCase given = CaseOf([](Table::RowView row) { return row[0] + row[1]; });
  given.teacher = CaseOf([](Table::RowView row) { return 1.5 * row[0] + 0.5 * row[1]; }).teacher;
  const auto slope = [&](double teacher_loss) {
    const FittedCard fitted = CardOf(
        given, {.limits = {.max_leaves = 1}, .teacher_loss = teacher_loss, .anchor_rounds = 50});
    const Curve& curve = fitted.card.items.at(0).curves[0];
    return (curve.At(0.8) - curve.At(0.2)) / 0.6;
  };
  EXPECT_NEAR(slope(0), 1.5, 0.02);
  EXPECT_NEAR(slope(10), 1.15, 0.06);
}

TEST(ScorecardTest, KeepsItsPromisedSizeWhereTheTeacherWantsMoreAndOnAnyThreads) {
  const CardCase given = CaseOf([](Table::RowView row) {
    return std::sin(40 * row[0]) + 9 * (row[0] - 0.3) * (row[1] - 0.4) * (row[2] + row[3] - 0.6);
  });
  const CardOptions options{.limits = {.max_leaves = 32, .min_leaf_rows = 8},
                            .recipe = {.extra = {.wanted_rows = 5000}}};
  const FittedCard fitted = CardOf(given, options);
  EXPECT_GT(fitted.tree.LeafCount(), 16);
  EXPECT_LE(fitted.tree.LeafCount(), 32);
  EXPECT_EQ(fitted.card.items[0].curves[0].knots.size(), 13);
  for (const std::vector<double>& weights : fitted.card.weights) {
    EXPECT_GE(std::ranges::min(weights), 0);
    EXPECT_LE(std::ssize(weights) - std::ranges::count(weights, 1), 3);
  }
  for (const RowList& rows : RowsByLeaf(fitted.tree, given.data.table, AllRows(500)))
    EXPECT_GE(rows.size(), 8);
  EXPECT_EQ(CardScores(CardOf(given, options, {.threads = 2}), given.data.table),
            CardScores(fitted, given.data.table));
}

TEST(ScorecardTest, CancellingAtAnyPointStopsTheFit) {
  const CardCase given = CaseOf([](Table::RowView row) { return row[0] * row[1]; });
  const CardOptions options{.limits = {.max_leaves = 4},
                            .recipe = {.extra = {.wanted_rows = 1000}}};
  std::atomic<int> polls = 0;
  CardOf(given, options, {.cancelled = [&] { return ++polls < 0; }});
  const int total = polls;
  for (int allowed = 0; allowed < total; allowed += total / 12) {
    polls = 0;
    const Job job{.cancelled = [&] { return ++polls > allowed; }};
    EXPECT_TRUE(absl::IsCancelled(
        HardenToCard(SetOf(given.data, AllRows(500)), given.teacher, options, job).status()));
  }
}

}  // namespace
}  // namespace nsnt
