#include "core/model/monotone.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "core/model/predict.h"
#include "tests/support/random_data.h"
#include "tests/support/random_model.h"

namespace nsnt {
namespace {

// Sweeps each feature that has a trend over all its values in `edges`, for a few rows.
bool Reverses(const Predictor& predictor, const Trends& trends, const Table& edges) {
  for (int feature = 0; feature < std::ssize(edges.columns); ++feature) {
    if (trends[feature] == Trend::kFree) continue;
    std::vector<double> cells = edges.columns[feature];
    std::erase_if(cells, IsMissing);
    std::ranges::sort(cells);
    cells.erase(std::unique(cells.begin(), cells.end()), cells.end());
    for (size_t row = 0; row < 20; ++row) {
      Table sweep;
      for (const auto& column : edges.columns)
        sweep.columns.emplace_back(cells.size(), column[row]);
      sweep.columns[feature] = cells;
      const ScoreMatrix outputs = Answer(predictor, sweep).outputs;
      for (size_t i = 1; i < cells.size(); ++i) {
        const double step = outputs.Row(i).back() - outputs.Row(i - 1).back();
        if (trends.Sign(feature) * step < 0) return true;
      }
    }
  }
  return false;
}

// Counts the predictors that pass the check and those that reverse; none may do both.
struct Tally {
  void Add(const Predictor& predictor, const Trends& trends, const Dataset& data) {
    const bool passes = CheckTrends(predictor, data.schema, trends).ok();
    const bool reverses = Reverses(predictor, trends, WithEdgeRows(data, predictor));
    EXPECT_FALSE(passes && reverses);
    passed += passes;
    reversed += reverses;
  }

  int passed = 0;
  int reversed = 0;
};

TEST(Trends, AScorecardThatPassesHasNoReversal) {
  Tally tally;
  for (int seed = 0; seed < 60; ++seed) {
    Random random(seed);
    const Dataset data = RandomDataset({.rows = 40, .classes = seed % 2 * 2}, random);
    Model model = RandomScorecard(data, 4, random);
    ASSERT_EQ(CheckTrends(model.predictor, model.schema, model.trends), absl::OkStatus());
    Scorecard card = model.predictor.shape->Curves();
    auto& knots = card.items[random.Below(2)].curves[0].knots;
    if (seed % 3 == 0) knots[random.Below(knots.size())].points += random.Normal();
    if (seed % 3 == 1) model.predictor.tree.splits[0] = {.feature = 0};
    model.predictor.shape = CardShape(card);
    tally.Add(model.predictor, model.trends, data);
  }
  EXPECT_GE(tally.passed, 20);
  EXPECT_GE(tally.reversed, 10);
}

TEST(Trends, ANetworkThatPassesHasNoReversal) {
  Tally tally;
  for (int seed = 0; seed < 60; ++seed) {
    Random random(seed);
    const Dataset data = RandomDataset({.rows = 40, .classes = seed % 2 * 2}, random);
    Model model = RandomLookupNetwork(data, random);
    ASSERT_EQ(CheckTrends(model.predictor, model.schema, model.trends), absl::OkStatus());
    NetworkSpec spec = NetworkOf(model.predictor);
    const size_t which = random.Below(2);
    if (seed % 5 == 0) spec.layers[0].units[which].connections[seed % 2].weight *= -1;
    if (seed % 5 == 1) spec.layers[2].units[0].connections[which].weight *= -1;
    if (seed % 5 == 2) spec.layers[1].units[0].connections.push_back({seed % 4, 9});
    if (seed % 5 == 3) std::swap(spec.inputs[seed % 4].low, spec.inputs[seed % 4].high);
    model.predictor.shape = NetworkShape(spec);
    tally.Add(model.predictor, model.trends, data);
  }
  EXPECT_EQ(tally.passed, 12);
  EXPECT_GE(tally.reversed, 36);
}

TEST(Trends, ATreeThatPassesHasNoReversal) {
  Tally tally;
  for (int seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const Dataset data = RandomDataset({.rows = 40, .numeric = 2, .categorical = 1}, random);
    const RandomTreeOptions shape{
        .leaves = 4, .oblique = seed % 7 == 0, .formulas = seed % 11 == 0};
    tally.Add({.tree = RandomTree(data, shape, random)},
              {.of_feature = {Trend::kRising, Trend::kFalling, Trend::kFree}}, data);
  }
  EXPECT_GE(tally.passed, 20);
  EXPECT_GE(tally.reversed, 50);
}

TEST(Trends, BothSharesOfTwoClassesAreHeld) {
  const Schema schema{.features = {{.name = "x"}}, .classes = {"no", "yes"}};
  const auto passes = [&](double first, double second) {
    Tree tree{.leaves = {{{{.intercept = 0.5}, {.intercept = 0.5}}}}};
    tree.leaves[tree.SplitLeaf(0, {})] = {{{.intercept = first}, {.intercept = second}}};
    const Predictor predictor{.tree = tree, .objective = ChooseObjective(schema).OfLeafMeans()};
    return CheckTrends(predictor, schema, {.of_feature = {Trend::kRising}}).ok();
  };
  EXPECT_TRUE(passes(0.2, 0.8));
  EXPECT_FALSE(passes(0.8, 0.2));
  EXPECT_FALSE(passes(0.6, 0.6));
}

}  // namespace
}  // namespace nsnt
