#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/curve/additive.h"
#include "core/curve/simplify.h"
#include "tests/support/random_data.h"
#include "tests/support/simulation.h"

namespace nsnt {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;

TEST(FitPiecesTest, FindsTheBendsOfACurveAndNoOthers) {
  const Curve truth{.knots = {{10, 1}, {40, 4}, {45, -2}, {80, 0}}};
  std::vector<CurveTarget> targets;
  targets.reserve(100);
  for (int at = 0; at < 100; ++at) targets.push_back({1.0 * at, truth.At(at), 1.0 + at % 3});
  const std::vector<Curve::Knot> knots = FitPieces(targets, {12, 1e-6}, Trend::kFree);
  ASSERT_EQ(knots.size(), truth.knots.size());
  for (size_t i = 0; i < knots.size(); ++i) {
    EXPECT_EQ(knots[i].at, truth.knots[i].at);
    EXPECT_NEAR(knots[i].points, truth.knots[i].points, 1e-9);
  }
}

TEST(FitPiecesTest, KeepsItsBudgetAndTrendOnNoise) {
  for (int seed = 0; seed < 20; ++seed) {
    Random random(seed);
    std::vector<CurveTarget> targets(1 + random.Below(60));
    double at = 0;
    for (CurveTarget& target : targets) {
      target = {at += std::exp(3 * random.Normal()), random.Normal(),
                std::exp(5 * random.Normal())};
    }
    const std::vector<Curve::Knot> knots = FitPieces(targets, {4, 0}, Trend::kFalling);
    EXPECT_LE(knots.size(), 5);
    EXPECT_TRUE(std::ranges::is_sorted(knots, {}, &Curve::Knot::at));
    EXPECT_TRUE(std::ranges::is_sorted(knots, std::greater(), &Curve::Knot::points));
  }
}

TEST(BinEdgesTest, RareValuesBesideAFrequentOneKeepTheirOwnBins) {
  std::vector<double> cells(10'000, 0);
  for (int value = 1; value <= 50; ++value) cells[value] = value;
  const std::vector<double> edges = BinEdges(cells, AllRows(cells.size()), 64);
  ASSERT_EQ(edges.size(), 50);
  EXPECT_EQ(BinByEdges(cells, edges).bins[37], 37);
  EXPECT_LE(BinEdges(cells, AllRows(cells.size()), 8).size(), 7);
}

TEST(AdditiveTest, FitsARealEffectAndKeepsNoiseNearlyFlat) {
  Random random(1);
  Dataset data = UniformDataset(
      5000, 3, [](Table::RowView row) { return row[0] < 0.3 ? -1.0 : 1.0; }, 1, random);
  for (double& cell : data.table.columns[2]) cell = std::floor(cell * 500);
  const auto& columns = data.table.columns;
  const std::vector<double> edges = {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9};
  const std::vector<AdditiveInput> inputs = {{BinByEdges(columns[0], edges), true},
                                             {BinByEdges(columns[1], edges), true},
                                             {BinCategories(columns[2], 500)}};
  const Fold fold = SetAside(data, AllRows(5000), 0.2, random);
  const AdditiveModel model =
      FitAdditive(inputs, SetOf(data, fold.fit, fold.check), {}, {}).value();
  EXPECT_NEAR(model.tables[0].values[3] - model.tables[0].values[2], 2, 0.15);
  EXPECT_THAT(model.tables[1].values, ::testing::Each(DoubleNear(0, 0.08)));
  // Unshrunk, the means of eight rows each would reach beyond 1.
  EXPECT_THAT(model.tables[2].values, ::testing::Each(DoubleNear(0, 0.25)));
}

TEST(ObjectiveTest, DerivativesOfEachDevianceMatchFiniteDifferences) {
  constexpr double kStep = 1e-4;
  for (const double power : {1.0, 1.000001, 1.2, 1.5, 1.9, 2.0}) {
    const Objective objective = ChooseObjective({.loss_power = power});
    for (const double target : {0.0, 0.3, 1.0, 7.0}) {
      if (target == 0 && power == 2) continue;
      for (const double score : {-2.0, 0.0, 1.3}) {
        const auto half = [&](double move) {
          return objective.Loss(std::vector{score + move}, target) / 2;
        };
        double slope = 0;
        double curvature = 0;
        objective.Derivatives({&score, 1}, target, {&slope, 1}, {&curvature, 1});
        EXPECT_NEAR(slope, (half(kStep) - half(-kStep)) / (2 * kStep), 1e-6);
        EXPECT_NEAR(curvature, (half(kStep) + half(-kStep) - 2 * half(0)) / (kStep * kStep), 1e-4);
      }
    }
  }
}

TEST(ObjectiveTest, DerivativesMatchFiniteDifferences) {
  constexpr double kStep = 1e-4;
  for (const int classes : {0, 2, 3}) {
    const Objective objective = ChooseObjective({.classes = std::vector<std::string>(classes)});
    Random random(classes);
    std::vector<double> scores(objective.ScoreCount());
    std::ranges::generate(scores, [&] { return random.Normal(); });
    std::vector<double> slopes(scores.size());
    std::vector<double> curvatures(scores.size());
    objective.Derivatives(scores, 1, slopes, curvatures);
    for (size_t i = 0; i < scores.size(); ++i) {
      const auto loss = [&](double move) {
        std::vector<double> moved = scores;
        moved[i] += move;
        return objective.Loss(moved, 1) / (classes == 0 ? 2 : 1);
      };
      EXPECT_NEAR(slopes[i], (loss(kStep) - loss(-kStep)) / (2 * kStep), 1e-6);
      EXPECT_NEAR(curvatures[i], (loss(kStep) + loss(-kStep) - 2 * loss(0)) / (kStep * kStep),
                  1e-5);
    }
  }
}

}  // namespace
}  // namespace nsnt
