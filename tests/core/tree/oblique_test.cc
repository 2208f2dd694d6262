#include "core/tree/oblique/oblique.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

#include "core/base/decimal.h"
#include "core/network/reference.h"
#include "core/network/to_network.h"
#include "core/network/to_oblique_tree.h"
#include "core/tree/cart.h"
#include "core/tree/summary.h"
#include "tests/support/random_data.h"
#include "tests/support/simulation.h"

namespace nsnt {
namespace {

using Search = ObliqueSettings::Search;

Tree GrowAndRefine(const Dataset& data, const GrowthLimits& limits,
                   const ObliqueSettings& settings = {}) {
  const RowList rows = AllRows(data.RowCount());
  Tree tree = GrowOblique(data, rows, limits, settings, {}).value();
  if (settings.search != Search::kOptimized) return tree;
  return RefineOblique(tree, data, rows, limits, settings, {}).value();
}

TEST(Oblique, EverySearchHalvesCartsErrorOnARidge) {
  Random random(1);
  const auto ridge = [](Table::RowView row) {
    return std::sin(4 * (row[0] - row[1] + row[2] / 2));
  };
  const Dataset data = UniformDataset(1500, 3, ridge, 0.1, random);
  const Dataset test = UniformDataset(1500, 3, ridge, 0.1, random);
  const GrowthLimits limits{.max_leaves = 12};
  const double cart = MeanSquaredError(GrowCart(data, AllRows(1500), limits, {}).value(), test);
  for (const ObliqueSettings& settings :
       std::vector<ObliqueSettings>{{.search = Search::kRandom},
                                    {.search = Search::kDataDriven},
                                    {.search = Search::kDataDriven, .separate_sample = true},
                                    {.search = Search::kOptimized}}) {
    EXPECT_LT(MeanSquaredError(GrowAndRefine(data, limits, settings), test), cart / 2);
  }
}

TEST(Oblique, ASlantedBoundaryComesBackShortAndInTheUsersUnits) {
  Random random(2);
  const Dataset unit = UniformDataset(
      2000, 5, [](Table::RowView row) { return row[0] - row[1] / 2 >= 0.3 ? 1 : 0; }, 0, random);
  Table table = unit.table;
  for (double& cell : table.columns[1]) cell *= 1e9;
  const Split split =
      GrowAndRefine(NumericDataset(table.columns, unit.target), {.max_leaves = 2}).splits.at(0);
  ASSERT_EQ(split.terms.size(), 2);
  EXPECT_EQ(split.terms[0].coefficient, 1);
  EXPECT_NEAR(split.terms[1].coefficient, -5e-10, 1e-11);
  EXPECT_EQ(split.terms[1].coefficient, RoundToDigits(split.terms[1].coefficient, 3));
  EXPECT_NEAR(split.threshold, 0.3, 0.01);
}

TEST(Oblique, NoSplitBreaksTheFeatureCapOrTheLimits) {
  Random random(3);
  for (const int classes : {0, 2, 4}) {
    const Dataset data = RandomDataset({.rows = 400, .classes = classes}, random);
    for (const Search search : {Search::kRandom, Search::kDataDriven, Search::kOptimized}) {
      const Tree tree =
          GrowAndRefine(data, {.max_depth = 3, .min_leaf_rows = 10, .min_child_share = 0.2},
                        {.search = search, .max_features = 2});
      const auto nodes = SummarizeNodes(tree, data, AllRows(400), TargetSummary(data.schema));
      size_t most_features = 0;
      for (int split = 0; split < tree.SplitCount(); ++split) {
        std::set<int> features;
        for (const Term& term : tree.splits[split].terms) features.insert(term.feature);
        most_features = std::max(most_features, features.size());
        for (const NodeId child : {tree.children[split].left, tree.children[split].right}) {
          EXPECT_GE(nodes[child].Weight(), std::max(10.0, 0.2 * nodes[split].Weight()));
        }
      }
      EXPECT_EQ(most_features, 2);
      EXPECT_LE(tree.Depth(), 3);
    }
  }
}

// Rounding decides whether any one greedy tree leaves room, so the gain is summed over several.
TEST(Oblique, RefiningLowersTheErrorOfAGreedyTree) {
  const auto bowl = [](Table::RowView row) { return std::hypot(row[0] - 0.5, row[1] - 0.5); };
  double greedy = 0;
  double refined = 0;
  for (int seed = 0; seed < 6; ++seed) {
    Random random(seed);
    const Dataset data = UniformDataset(1000, 2, bowl, 0.01, random);
    greedy +=
        MeanSquaredError(GrowOblique(data, AllRows(1000), {.max_leaves = 8}, {}, {}).value(), data);
    refined += MeanSquaredError(GrowAndRefine(data, {.max_leaves = 8}), data);
  }
  EXPECT_LT(refined, 0.98 * greedy);
}

TEST(Oblique, ExtremeConstantAndDoubledColumnsGiveFiniteSplits) {
  Random random(5);
  const Dataset plain =
      UniformDataset(200, 5, [](Table::RowView row) { return row[0] + row[1]; }, 0.1, random);
  std::vector<std::vector<double>> columns = plain.table.columns;
  columns[2] = columns[0];
  std::ranges::fill(columns[3], 7);
  for (const double scale : {1e-300, 1e-150, 1e150, 1e308}) {
    for (size_t row = 0; row < 200; ++row) columns[4][row] = columns[1][row] * scale;
    const Dataset data = NumericDataset(columns, plain.target);
    const Tree tree = GrowAndRefine(data, {.max_leaves = 6});
    EXPECT_LT(MeanSquaredError(tree, data), 0.03);
    for (const Split& split : tree.splits) {
      EXPECT_TRUE(std::isfinite(split.threshold));
      for (const Term& term : split.terms) EXPECT_TRUE(std::isfinite(term.coefficient));
    }
  }
}

// Three hidden layers and two outputs, each unit reading about half of the signals before it.
NetworkSpec RandomStepNetwork(const Schema& schema, Random& random) {
  NetworkSpec spec = UnitRangeEncoding(schema).front;
  spec.output = {.center = 3, .scale = 2};
  int signals = static_cast<int>(spec.inputs.size());
  for (const int width : {4, 3, 2, 2}) {
    Layer layer{
        .activation = Layer::Activation::kStep, .offset = 0.5, .units = std::vector<Unit>(width)};
    for (Unit& unit : layer.units) {
      unit.bias = random.Normal() / 4;
      for (int source = 0; source < signals; ++source) {
        if (random.Below(2) == 0) unit.connections.push_back({source, random.Normal()});
      }
    }
    spec.layers.push_back(layer);
    signals += width;
  }
  spec.layers.back().activation = Layer::Activation::kLinear;
  return spec;
}

void ExpectSameOutputs(const NetworkSpec& spec, const Table& table, double tolerance) {
  const Tree tree = ToObliqueTree(spec).value();
  for (size_t row = 0; row < table.RowCount(); ++row) {
    const std::vector<double> scores = ReferenceScores(spec, table.Row(row));
    const Leaf& leaf = tree.leaves[tree.FindLeaf(table.Row(row))];
    for (size_t i = 0; i < scores.size(); ++i) {
      ASSERT_NEAR(leaf.scores.at(i).Evaluate(table.Row(row)), scores[i], tolerance) << row;
    }
  }
}

TEST(ToObliqueTree, KeepsTheOutputsOfAnyStepNetwork) {
  Random random(6);
  for (int trial = 0; trial < 10; ++trial) {
    const Dataset data = RandomDataset({}, random);
    ExpectSameOutputs(RandomStepNetwork(data.schema, random), data.table, 1e-9);
  }
}

TEST(ToObliqueTree, ATreeComesBackFromItsNetworkEvenAtThresholds) {
  Random random(7);
  for (int trial = 0; trial < 10; ++trial) {
    const Dataset data = RandomDataset({.rows = 80}, random);
    const Tree tree = RandomTree(data, {.scores = 2, .oblique = true}, random);
    ExpectSameOutputs(ToNetwork(tree, PlainEncoding(data.schema)), WithEdgeRows(data, tree), 0);
  }
}

TEST(ToObliqueTree, RefusesSmoothAndOversizedNetworks) {
  Random random(8);
  const Dataset data = RandomDataset({}, random);
  const auto network = [&](int leaves) {
    return ToNetwork(RandomTree(data, {.leaves = leaves}, random), PlainEncoding(data.schema));
  };
  EXPECT_TRUE(absl::IsInvalidArgument(ToObliqueTree(Smooth(network(4), {})).status()));
  EXPECT_TRUE(absl::IsResourceExhausted(ToObliqueTree(network(100)).status()));
}

}  // namespace
}  // namespace nsnt
