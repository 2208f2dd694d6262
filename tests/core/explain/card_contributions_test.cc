#include "core/model/card_contributions.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <vector>

#include "tests/support/random_data.h"
#include "tests/support/random_model.h"

namespace nsnt {
namespace {

Cells CellsOf(const Table& table, size_t row) {
  Cells cells(table.columns.size());
  for (size_t i = 0; i < cells.size(); ++i) cells[i] = table.columns[i][row];
  return cells;
}

double ScoreOf(const Model& model, const Cells& row, int label) {
  return ClassScore(model.predictor, model.predictor.Scores(OneRowTable(row)).Row(0), label);
}

// By the definition, over every subset of the features and every row of `data`.
Attribution BruteForce(const Model& model, const Dataset& data, const Cells& row, int label) {
  const int count = static_cast<int>(row.size());
  const double total = std::accumulate(data.weights.begin(), data.weights.end(), 0.0);
  std::vector<double> worth(size_t{1} << count);
  for (unsigned subset = 0; subset < worth.size(); ++subset) {
    Table mixed = data.table;
    for (int i = 0; i < count; ++i) {
      if ((subset >> i & 1) != 0) std::ranges::fill(mixed.columns[i], row[i]);
    }
    const ScoreMatrix scores = model.predictor.Scores(mixed);
    for (size_t i = 0; i < data.RowCount(); ++i) {
      worth[subset] += data.weights[i] / total * ClassScore(model.predictor, scores.Row(i), label);
    }
  }
  Attribution result{.baseline = worth[0], .values = std::vector<double>(count)};
  for (unsigned subset = 0; subset + 1 < worth.size(); ++subset) {
    const int size = std::popcount(subset);
    const double chance =
        std::tgamma(size + 1) * std::tgamma(count - size) / std::tgamma(count + 1);
    for (int i = 0; i < count; ++i) {
      result.values[i] += chance * (worth[subset | 1U << i] - worth[subset]);
    }
  }
  return result;
}

Model CardWithoutFloor(const Dataset& data, int rules, Random& random) {
  Model model = RandomScorecard(data, rules, random);
  model.predictor.floor = -HUGE_VAL;
  return model;
}

TEST(CardContributions, AreTheShapleyValuesAgainstTheWeightedTrainingRows) {
  Random random(1);
  for (const int classes : {0, 2, 3}) {
    for (const int rules : {1, 4, 12}) {
      Dataset data = RandomDataset({.rows = 40, .classes = classes}, random);
      for (double& weight : data.weights) weight = 1 + static_cast<double>(random.Below(3));
      const Model model = CardWithoutFloor(data, rules, random);
      const auto attributor = MakeCardAttributor(model);
      const Table rows = WithEdgeRows(data, model.predictor);
      for (int trial = 0; trial < 8; ++trial) {
        const Cells row = CellsOf(rows, random.Below(rows.RowCount()));
        const int label = trial % std::max(1, classes);
        const Attribution given =
            attributor->Attribute(row, model.predictor.tree.FindLeaf(row), label);
        const Attribution exact = BruteForce(model, data, row, label);
        ASSERT_NEAR(given.baseline, exact.baseline, 1e-10);
        for (size_t i = 0; i < row.size(); ++i)
          ASSERT_NEAR(given.values[i], exact.values[i], 1e-10);
      }
    }
  }
}

// Each label, or a fine grid over the middle 90% of a number's values with each corner of the card.
std::vector<double> OrdinaryValues(const Dataset& data, const Table& edge_rows, int index) {
  const Feature& feature = data.schema.features[index];
  std::vector<double> values(feature.categories.size());
  std::iota(values.begin(), values.end(), 0);
  if (feature.IsCategorical()) return values;
  std::vector<double> sorted = data.table.columns[index];
  std::erase_if(sorted, IsMissing);
  std::ranges::sort(sorted);
  const double least = sorted[sorted.size() / 20];
  const double most = sorted[sorted.size() - 1 - sorted.size() / 20];
  for (const double cell : edge_rows.columns[index]) {
    for (const double value : {feature.whole_numbers ? std::floor(cell) : cell,
                               feature.whole_numbers ? std::ceil(cell) : cell}) {
      if (value >= least && value <= most) values.push_back(value);
    }
  }
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return values;
}

TEST(CardContributions, PushOnlyWhereAnOrdinaryValueWouldHelp) {
  Random random(2);
  int dropped = 0;
  for (const int classes : {0, 2, 3}) {
    const Dataset data = RandomDataset({.rows = 40, .classes = classes}, random);
    const Model model = CardWithoutFloor(data, 8, random);
    const auto attributor = MakeCardAttributor(model);
    const Table edge_rows = WithEdgeRows(data, model.predictor);
    for (size_t index = 0; index < data.RowCount(); ++index) {
      const Cells row = CellsOf(data.table, index);
      const int leaf = model.predictor.tree.FindLeaf(row);
      const std::vector<double> values = attributor->Attribute(row, leaf, 0).values;
      std::vector<double> pushes = values;
      attributor->ToPushes(row, leaf, 0, pushes);
      const double score = ScoreOf(model, row, 0);
      for (int feature = 0; feature < std::ssize(row); ++feature) {
        const auto helps = [&](double value) {
          Cells changed = row;
          changed[feature] = value;
          return score - ScoreOf(model, changed, 0) > MaterialChange(model);
        };
        const bool kept = values[feature] <= 0 ||
                          std::ranges::any_of(OrdinaryValues(data, edge_rows, feature), helps);
        ASSERT_EQ(pushes[feature], kept ? values[feature] : 0);
        dropped += !kept && values[feature] > MaterialChange(model);
      }
    }
  }
  EXPECT_GT(dropped, 0);
}

// One rule, on a chain of splits, that needs each of the first `depth` columns to be 1.
Model ChainCard(const Dataset& data, int depth) {
  Tree tree{.leaves = {Leaf{.scores = {Formula{}}}}};
  int leaf = 0;
  for (int feature = 0; feature < depth; ++feature) {
    leaf = tree.SplitLeaf(leaf, {.feature = feature, .threshold = 0.5});
  }
  tree.leaves[leaf].scores[0].intercept = 1;
  const auto shape = CardShape({.weights = std::vector<std::vector<double>>(tree.leaves.size())});
  return ModelOf({.tree = tree, .shape = shape}, v1::MODEL_KIND_SCORECARD, data);
}

// Every combination of 0 and 1, so that the columns are independent.
Dataset Combinations(int columns) {
  Random random(3);
  Dataset data =
      RandomDataset({.rows = size_t{1} << columns, .numeric = columns, .categorical = 0}, random);
  std::ranges::fill(data.weights, 1);
  for (int column = 0; column < columns; ++column) {
    for (size_t row = 0; row < data.RowCount(); ++row) {
      data.table.columns[column][row] = static_cast<double>(row >> column & 1);
    }
  }
  return data;
}

TEST(CardContributions, WithoutStatisticsAreExactForIndependentColumns) {
  const Dataset data = Combinations(5);
  Model model = ChainCard(data, 4);
  model.card_statistics.reset();
  const auto attributor = MakeCardAttributor(model);
  for (size_t index = 0; index < data.RowCount(); ++index) {
    const Cells row = CellsOf(data.table, index);
    const Attribution given = attributor->Attribute(row, model.predictor.tree.FindLeaf(row), 0);
    const Attribution exact = BruteForce(model, data, row, 0);
    for (size_t i = 0; i < row.size(); ++i) ASSERT_NEAR(given.values[i], exact.values[i], 1e-12);
  }
}

TEST(CardContributions, OfAVeryLongRuleStillAddUp) {
  const Dataset data = Combinations(10);
  const Model model = ChainCard(data, 10);
  const auto attributor = MakeCardAttributor(model);
  for (const size_t index : {0, 255, 511, 767, 1023}) {
    const Cells row = CellsOf(data.table, index);
    const Attribution given = attributor->Attribute(row, model.predictor.tree.FindLeaf(row), 0);
    EXPECT_NEAR(std::accumulate(given.values.begin(), given.values.end(), given.baseline),
                index == 1023 ? 1 : 0, 1e-12);
  }
}

}  // namespace
}  // namespace nsnt
