#include "core/card/fit_card.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <numeric>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/data/describe.h"
#include "core/model/predictor.h"
#include "tests/support/random_data.h"
#include "tests/support/simulation.h"

namespace nsnt {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;
using Formula4 = std::function<double(Table::RowView)>;

// Four features uniform on [0, 1).
Dataset Planted(const Formula4& formula, double noise, size_t rows = 2000, uint64_t seed = 1) {
  Random random(seed);
  return UniformDataset(rows, 4, formula, noise, random);
}

// Makes the target a class whose log-odds it was.
Dataset AsOutcomes(Dataset data, uint64_t seed = 1) {
  Random random = Random(seed).Fork(1);
  data.schema.classes = {"no", "yes"};
  for (double& target : data.target)
    target = random.Uniform() * (1 + std::exp(-target)) < 1 ? 1 : 0;
  return data;
}

// Turns a feature into `count` labels of about equal rows.
void AsLabels(int feature, int count, Dataset& data) {
  Feature& described = data.schema.features[feature];
  described.type = FeatureType::kCategorical;
  for (int label = 0; label < count; ++label) described.categories.push_back(std::to_string(label));
  for (double& cell : data.table.columns[feature]) cell = std::floor(cell * count);
}

CardOptions UsualOptions(const Dataset& data) {
  return {.limits = UsualCardLimits(data.RowCount(), {}), .plans = std::vector<ColumnPlan>(4)};
}

FittedCard CardOf(Dataset data, const CardOptions& options, const Job& job = {}) {
  const RowList rows = AllRows(data.RowCount());
  DescribeFeatures(data, rows, {});
  return FitCard(SetOf(data, rows), options, job).value();
}

FittedCard CardOf(const Dataset& data) { return CardOf(data, UsualOptions(data)); }

std::vector<double> CardScores(const FittedCard& fitted, const Table& table) {
  return Predictor{.tree = fitted.tree, .shape = CardShape(fitted.card)}.Scores(table).values;
}

std::vector<int> FeaturesOf(const FittedCard& fitted) {
  std::vector<int> features;
  features.reserve(fitted.card.items.size());
  for (const Scorecard::Item& item : fitted.card.items) features.push_back(item.feature);
  return features;
}

TEST(FitCardTest, ASumOfCurvesGivesOneRuleRoundKnotsAndNoUselessFeature) {
  const Formula4 formula = [](auto row) { return 100 + 20 * std::abs(row[1] - 0.4) - 5 * row[3]; };
  const Dataset data = Planted(formula, 0.5);
  const FittedCard fitted = CardOf(data);
  EXPECT_EQ(fitted.tree.LeafCount(), 1);
  ASSERT_THAT(FeaturesOf(fitted), ElementsAre(1, 3));
  const std::vector<Curve::Knot>& knots = fitted.card.items[0].curves[0].knots;
  ASSERT_EQ(knots.size(), 3);
  EXPECT_EQ(knots[1].at, 0.4);
  EXPECT_THAT(CardScores(fitted, data.table),
              Pointwise(DoubleNear(0.4), Planted(formula, 0).target));
  // The curves are centred, so the rule's points are the mean.
  EXPECT_NEAR(fitted.tree.leaves[0].scores[0].intercept,
              std::reduce(data.target.begin(), data.target.end()) / 2000, 0.05);
}

TEST(FitCardTest, NoiseRarelyEarnsAPartHoweverManyLabelsAColumnHas) {
  size_t parts = 0;
  for (uint64_t seed = 0; seed < 20; ++seed) {
    Dataset data = AsOutcomes(Planted([](auto) { return -1; }, 0, 2000, seed), seed);
    AsLabels(0, 6, data);
    AsLabels(1, 300, data);
    const FittedCard fitted = CardOf(data);
    parts += fitted.card.items.size() + fitted.tree.splits.size();
  }
  EXPECT_LE(parts, 4);  // Of 80 columns.
}

TEST(FitCardTest, OfTwoColumnsThatSayTheSameThingOnlyTheTrueOneStays) {
  Dataset data = Planted([](auto row) { return 4 * row[2]; }, 1);
  for (size_t row = 0; row < data.RowCount(); ++row)
    data.table.columns[0][row] = data.table.columns[2][row] + 0.3 * data.table.columns[0][row];
  EXPECT_THAT(FeaturesOf(CardOf(data)), ElementsAre(2));
}

TEST(FitCardTest, ARuleReweightsTheCurveThatMattersMoreUnderIt) {
  const FittedCard fitted =
      CardOf(Planted([](auto row) { return (row[0] < 0.5 ? 1 : 3) * std::sin(5 * row[1]); }, 0.5));
  ASSERT_EQ(fitted.tree.LeafCount(), 2);
  EXPECT_EQ(fitted.tree.splits[0].feature, 0);
  EXPECT_EQ(fitted.tree.splits[0].threshold, 0.5);
  ASSERT_THAT(FeaturesOf(fitted), ElementsAre(1));
  EXPECT_NEAR(fitted.card.weights[1][0] / fitted.card.weights[0][0], 3, 0.2);
}

TEST(FitCardTest, AFewHugeTargetsBendNoCurve) {
  Dataset data = Planted([](auto row) { return 2 * row[0]; }, 1);
  const std::vector<double> plain = CardScores(CardOf(data), data.table);
  for (int left = 5, row = 0; left > 0; ++row) {
    if (std::abs(data.table.columns[1][row] - 0.5) > 0.01) continue;
    data.target[row] += 40;
    --left;
  }
  const FittedCard fitted = CardOf(data);
  EXPECT_THAT(FeaturesOf(fitted), ElementsAre(0));
  const std::vector<double> scores = CardScores(fitted, data.table);
  EXPECT_THAT(scores, Pointwise(DoubleNear(0.4), plain));
  // What was capped is still in the total.
  EXPECT_NEAR(std::reduce(scores.begin(), scores.end()) / 2000,
              std::reduce(data.target.begin(), data.target.end()) / 2000, 0.02);
}

TEST(FitCardTest, RowsOfOneGroupCountAsOneWitness) {
  // Forty patients of fifty rows, each with one value of every feature and an effect of its own.
  const Dataset patients = Planted([](auto) { return 0; }, 1, 40);
  RowList copies(2000);
  for (RowIndex row = 0; row < copies.size(); ++row) copies[row] = row % 40;
  Dataset data = patients.Select(copies);
  EXPECT_GE(CardOf(data).card.items.size(), 2);
  data.groups = copies;
  EXPECT_LE(CardOf(data).card.items.size(), 1);
}

TEST(FitCardTest, CodesHaveTheirOwnPointsOutsideTheTrendAndANewGapHasTheMean) {
  Dataset data = Planted([](auto row) { return row[1] < 0.2 ? 3 : 2 * row[0]; }, 0.3);
  for (size_t row = 0; row < data.RowCount(); ++row) {
    if (std::exchange(data.table.columns[1][row], 0) < 0.2) data.table.columns[0][row] = -9;
  }
  CardOptions options = UsualOptions(data);
  options.plans[0] = {.trend = Trend::kRising, .codes = {-9}};
  const Curve curve = CardOf(data, options).card.items.at(0).curves[0];
  EXPECT_NEAR(curve.At(-9) - curve.At(0.5), 2, 0.1);
  EXPECT_NEAR(curve.At(0.9) - curve.At(0.1), 1.6, 0.1);
  EXPECT_NEAR(curve.At(kMissing), curve.At(0.5), 0.1);
}

TEST(FitCardTest, OrderedLabelsPoolOnlyWithTheirNeighbours) {
  Dataset data = Planted([](auto row) { return std::abs(row[0] - 0.5) < 1.0 / 6 ? 1 : 0; }, 0.5);
  AsLabels(0, 6, data);
  CardOptions options = UsualOptions(data);
  options.plans[0].order = {0, 1, 2, 3, 4, 5};
  std::vector<double> points = CardOf(data, options).card.items.at(0).curves[0].category_points;
  EXPECT_EQ(std::unique(points.begin(), points.end()) - points.begin(), 3);
  options.plans[0].trend = Trend::kFalling;
  points = CardOf(data, options).card.items.at(0).curves[0].category_points;
  EXPECT_TRUE(std::ranges::is_sorted(points, std::greater()));
}

TEST(FitCardTest, BreaksAreTheEdgesOfBandsAndTheBestColumnsAreKept) {
  const Dataset data = Planted([](auto row) { return 4 * row[0] + row[1] + 2 * row[2]; }, 0.3);
  CardOptions options = UsualOptions(data);
  options.limits.max_leaves = 1;
  options.max_columns = 2;
  options.plans[0] = {.steps = true, .breaks = {0.25, 0.5}};
  const FittedCard fitted = CardOf(data, options);
  ASSERT_THAT(FeaturesOf(fitted), ElementsAre(0, 2));
  const Curve& curve = fitted.card.items[0].curves[0];
  EXPECT_EQ(curve.knots.size(), 4);
  EXPECT_EQ(curve.At(0.25), curve.At(0.49));
  EXPECT_NEAR(curve.At(0.3) - curve.At(0.1), 1, 0.1);
  EXPECT_NEAR(curve.At(0.9) - curve.At(0.3), 1.5, 0.1);
}

TEST(FitCardTest, KeepsItsPromisedSizeWhereTheRowsWantMoreAndOnAnyThreads) {
  const Dataset data = Planted(
      [](auto row) {
        return std::sin(40 * row[0]) +
               30 * (row[0] - 0.3) * (row[1] - 0.4) * (row[2] + row[3] - 0.6);
      },
      0, 6000);
  const FittedCard fitted = CardOf(data);
  EXPECT_EQ(fitted.tree.LeafCount(), CardRecipe::kUsualRules);
  for (const Scorecard::Item& item : fitted.card.items) EXPECT_LE(item.curves[0].knots.size(), 13);
  for (const std::vector<double>& weights : fitted.card.weights) {
    EXPECT_GE(std::ranges::min(weights), 0);
    EXPECT_LE(std::ssize(weights) - std::ranges::count(weights, 1), 3);
  }
  for (const RowList& rows : RowsByLeaf(fitted.tree, data.table, AllRows(6000)))
    EXPECT_GE(rows.size(), 60);
  EXPECT_EQ(CardScores(CardOf(data, UsualOptions(data), {.threads = 2}), data.table),
            CardScores(fitted, data.table));

  CardOptions narrow = UsualOptions(data);
  narrow.max_conditions = 2;
  const Tree tree = CardOf(data, narrow).tree;
  for (const Path& path : tree.Paths()) {
    std::set<int> features;
    for (const PathStep step : path) features.insert(tree.splits[step.split].feature);
    EXPECT_LE(features.size(), 2);
  }
}

TEST(FitCardTest, ManyClassesThatAColumnTellsApartAreAllPredicted) {
  constexpr int kClasses = 12;
  Dataset data = Planted([](auto row) { return std::floor(kClasses * row[0]); }, 0, 1200);
  for (int label = 0; label < kClasses; ++label)
    data.schema.classes.push_back(std::to_string(label));
  const FittedCard fitted = CardOf(data);
  EXPECT_THAT(FeaturesOf(fitted), ElementsAre(0));
  const std::vector<double> scores = CardScores(fitted, data.table);
  double loss = 0;
  for (size_t row = 0; row < data.RowCount(); ++row) {
    loss += ChooseObjective(data.schema)
                .Loss(std::span(scores).subspan(row * kClasses, kClasses), data.target[row]);
  }
  EXPECT_LT(loss / 1200, 0.3);  // A constant has 2.5.
}

TEST(FitCardTest, ValidationRowsThatLackAnInteractionLeaveItOut) {
  Dataset data = Planted([](auto row) { return (row[0] < 0.5 ? 0 : 4) * (row[1] - 0.5); }, 0.3);
  const RowList all = AllRows(2000);
  const TrainingSet set = SetOf(data, RowSpan(all).first(1500), RowSpan(all).subspan(1500));
  EXPECT_EQ(FitCard(set, UsualOptions(data), {}).value().tree.LeafCount(), 2);
  for (const RowIndex row : set.validation) data.target[row] = 2 * data.table.columns[1][row] - 1;
  EXPECT_EQ(FitCard(set, UsualOptions(data), {}).value().tree.LeafCount(), 1);
}

TEST(FitCardTest, CancellingAtAnyPointStopsTheFit) {
  const Dataset data = Planted([](auto row) { return row[0] * row[1]; }, 0.1, 500);
  std::atomic<int> polls = 0;
  CardOf(data, UsualOptions(data), {.cancelled = [&] { return ++polls < 0; }});
  const int total = polls;
  for (int allowed = 0; allowed < total - 1; allowed += total / 12) {
    polls = 0;
    const Job job{.cancelled = [&] { return ++polls > allowed; }};
    EXPECT_TRUE(
        absl::IsCancelled(FitCard(SetOf(data, AllRows(500)), UsualOptions(data), job).status()));
  }
}

}  // namespace
}  // namespace nsnt
