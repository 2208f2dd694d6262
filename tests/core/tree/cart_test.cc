#include "core/tree/cart.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "core/tree/prune.h"
#include "core/tree/sort.h"
#include "core/tree/summary.h"
#include "tests/support/random_data.h"
#include "tests/support/simulation.h"

namespace nsnt {
namespace {

using ::testing::ElementsAre;

Tree GrowOnAll(const Dataset& data, const GrowthLimits& limits = {}, const Job& job = {}) {
  return GrowCart(data, AllRows(data.RowCount()), limits, job).value();
}

std::vector<RowList> Partition(const Tree& tree, const Dataset& data) {
  return RowsByLeaf(tree, data.table, AllRows(data.RowCount()));
}

double Error(const Tree& tree, const Dataset& data) {
  const auto nodes =
      SummarizeNodes(tree, data, AllRows(data.RowCount()), TargetSummary(data.schema));
  double error = 0;
  for (int leaf = 0; leaf < tree.LeafCount(); ++leaf) {
    if (nodes[LeafNode(leaf)].Weight() > 0) error += nodes[LeafNode(leaf)].Error();
  }
  return error;
}

// Every way to split on one feature, gaps included.
std::vector<Split> EverySplit(const Dataset& data, int feature) {
  std::vector<Split> splits = {{.kind = Split::Kind::kMissing, .feature = feature}};
  const size_t categories = data.schema.features[feature].categories.size();
  for (const bool missing_right : {false, true}) {
    Split split{.feature = feature, .missing_right = missing_right};
    for (const double cell : data.table.columns[feature]) {
      split.threshold = cell;
      if (categories == 0 && !IsMissing(cell)) splits.push_back(split);
    }
    split.kind = Split::Kind::kCategory;
    split.right_categories.resize(categories);
    for (size_t subset = 1; subset < size_t{1} << categories; ++subset) {
      for (size_t i = 0; i < categories; ++i) split.right_categories[i] = (subset >> i & 1) != 0;
      splits.push_back(split);
    }
  }
  return splits;
}

TEST(Cart, NoSplitBeatsTheChosenOne) {
  Random random(1);
  for (int trial = 0; trial < 30; ++trial) {
    const int classes = std::vector{0, 2, 4}[trial % 3];
    // With many classes, the search among subsets of categories is not exhaustive.
    Dataset data =
        RandomDataset({.rows = 40, .categorical = classes > 2 ? 0 : 2, .classes = classes}, random);
    random.Shuffle(data.target);
    for (double& weight : data.weights) weight = 0.1 + random.Uniform();
    double least = HUGE_VAL;
    for (int feature = 0; feature < data.schema.FeatureCount(); ++feature) {
      for (const Split& split : EverySplit(data, feature)) {
        Tree stump;
        stump.SplitLeaf(0, split);
        least = std::min(least, Error(stump, data));
      }
    }
    EXPECT_NEAR(Error(GrowOnAll(data, {.max_leaves = 2}), data), least, least * 1e-12) << trial;
  }
}

TEST(Cart, NoLimitIsOverstepped) {
  Random random(2);
  const Dataset data = RandomDataset({.rows = 500}, random);
  EXPECT_EQ(GrowOnAll(data, {.max_leaves = 13}).LeafCount(), 13);
  EXPECT_EQ(GrowOnAll(data, {.max_depth = 3}).Depth(), 3);
  EXPECT_EQ(GrowOnAll(data, {.max_depth = 0}).LeafCount(), 1);
  const Tree tree = GrowOnAll(data, {.min_leaf_rows = 7, .min_child_share = 0.3});
  const auto nodes = SummarizeNodes(tree, data, AllRows(500), TargetSummary(data.schema));
  ASSERT_GT(tree.SplitCount(), 20);
  for (int split = 0; split < tree.SplitCount(); ++split) {
    for (const NodeId child : {tree.children[split].left, tree.children[split].right}) {
      EXPECT_GE(nodes[child].Weight(), std::max(7.0, 0.3 * nodes[split].Weight()));
    }
  }
}

TEST(Cart, ASmallerTreeIsTheStartOfALargerOne) {
  Random random(3);
  const Dataset data = RandomDataset({.classes = 3}, random);
  EXPECT_EQ(Partition(FirstLeaves(GrowOnAll(data), 9), data),
            Partition(GrowOnAll(data, {.max_leaves = 9}), data));
}

TEST(Cart, UnitsDoNotChangeThePartition) {
  Random random(4);
  const Dataset data = RandomDataset({.categorical = 0}, random);
  const GrowthLimits limits{.max_leaves = 12, .min_leaf_rows = 8};
  for (const double factor : {1e-12, 1e12}) {
    Dataset scaled = data;
    for (std::vector<double>& column : scaled.table.columns) {
      for (double& cell : column) cell *= factor;
    }
    for (double& target : scaled.target) target = (target + 1e8) * factor;
    EXPECT_EQ(Partition(GrowOnAll(scaled, limits), scaled),
              Partition(GrowOnAll(data, limits), data));
  }
}

TEST(Cart, ThresholdsAreShortAndPartAdjacentDoubles) {
  EXPECT_EQ(GrowOnAll(NumericDataset({{5.4, 5.5}}, {0, 1})).splits.at(0).threshold, 5.45);
  const Dataset close = NumericDataset({{1.9, std::nextafter(1.9, 2)}}, {0, 1});
  EXPECT_THAT(Partition(GrowOnAll(close), close), ElementsAre(RowList{0}, RowList{1}));
  EXPECT_EQ(GrowOnAll(NumericDataset({{0.0, -0.0}}, {0, 1})).LeafCount(), 1);
}

TEST(Cart, EqualTargetsStayOneLeafWithTheirValue) {
  const Tree tree = GrowOnAll(NumericDataset({{1, 2, 3}}, {0.1, 0.1, 0.1}));
  ASSERT_EQ(tree.LeafCount(), 1);
  EXPECT_EQ(tree.leaves[0].scores[0].intercept, 0.1);
}

TEST(Cart, ExclusiveOrIsLearnedThoughItsFirstSplitGainsNothing) {
  const Dataset data = NumericDataset({{0, 0, 1, 1}, {0, 1, 0, 1}}, {0, 1, 1, 0});
  EXPECT_EQ(MeanSquaredError(GrowOnAll(data), data), 0);
}

TEST(Cart, GapsGetTheirOwnSplitOrTheHeavierChild) {
  const Dataset gaps = NumericDataset({{1, 2, kMissing, kMissing}}, {0, 0, 1, 1});
  EXPECT_EQ(GrowOnAll(gaps).splits.at(0).kind, Split::Kind::kMissing);
  Dataset full = NumericDataset({{1, 2, 3}}, {0, 0, 1});
  EXPECT_FALSE(GrowOnAll(full).splits.at(0).missing_right);
  full.weights[2] = 5;
  EXPECT_TRUE(GrowOnAll(full).splits.at(0).missing_right);
}

TEST(Cart, AbsentAndUnseenCategoriesGoToTheHeavierChild) {
  for (const double heavy : {0.0, 1.0}) {
    Dataset data = NumericDataset({{0, 1, heavy}}, {0, 1, heavy});
    data.schema.features[0] = {.type = FeatureType::kCategorical, .categories = {"a", "b", "c"}};
    const Tree tree = GrowOnAll(data);
    ASSERT_EQ(tree.LeafCount(), 2);
    for (const double cell : {2.0, kUnseenCategory, kMissing}) {
      EXPECT_EQ(tree.FindLeaf(std::vector{cell}), tree.FindLeaf(std::vector{heavy}));
    }
  }
}

TEST(Cart, AWeightOfTwoIsARowTwice) {
  Random random(5);
  const Dataset data = RandomDataset({}, random);
  Dataset weighted = data;
  RowList repeated = AllRows(data.RowCount());
  for (RowIndex row = 0; row < 60; ++row) {
    weighted.weights[row] = 2;
    repeated.push_back(row);
  }
  EXPECT_EQ(Partition(GrowOnAll(weighted, {.max_leaves = 8}), data),
            Partition(GrowCart(data, repeated, {.max_leaves = 8}, {}).value(), data));
}

TEST(Cart, ALargeTableKeepsRareFlagsAndGivesOneTreeOnAnyThreads) {
  Random random(6);
  Dataset data = UniformDataset(
      110'000, 3, [](Table::RowView row) { return row[0] >= 0.3 ? 1 : 0; }, 0.1, random);
  std::ranges::fill(data.table.columns[2], 0);
  for (size_t row = 0; row < 3; ++row) {
    data.table.columns[2][row] = 1;
    data.target[row] = 1000;
  }
  const Tree tree = GrowOnAll(data, {.max_leaves = 8});
  EXPECT_EQ(tree.splits[0].feature, 2);
  EXPECT_EQ(tree.splits[0].threshold, 0.5);
  EXPECT_NEAR(tree.splits[1].threshold, 0.3, 0.001);
  EXPECT_EQ(Partition(tree, data),
            Partition(GrowOnAll(data, {.max_leaves = 8}, {.threads = 2}), data));
}

TEST(Cart, CancellingStopsGrowth) {
  Random random(7);
  const Dataset data = RandomDataset({}, random);
  for (int polls : {0, 3, 20}) {
    const Job job{.cancelled = [&] { return --polls < 0; }};
    EXPECT_TRUE(absl::IsCancelled(GrowCart(data, AllRows(200), {}, job).status()));
  }
}

TEST(Cart, ALeafWithoutRowsTakesItsAncestorsMean) {
  const Dataset data = NumericDataset({{1, 2, 3, 4}}, {0, 1, 10, 12});
  const Tree tree = WithLeafMeans(GrowOnAll(data), data, RowList{0, 1, 2});
  EXPECT_EQ(tree.leaves.at(3).scores[0].intercept, 10);
}

TEST(Prune, NoSubtreeIsCheaperThanThePrunedOne) {
  Random random(8);
  Dataset data = RandomDataset({.rows = 60, .classes = 3}, random);
  random.Shuffle(data.target);
  const RowList rows = AllRows(60);
  const Tree tree = GrowOnAll(data, {.max_leaves = 10});
  const std::vector<double> prices = PruningPrices(tree, ErrorGains(tree, data, rows, rows));
  for (int quarters = 2; quarters < 16; ++quarters) {
    const double price = quarters / 4.0;
    const auto cost = [&](const Tree& part) {
      return Error(part, data) + price * part.LeafCount();
    };
    double least = HUGE_VAL;
    std::vector<bool> keep(9);
    for (size_t subset = 0; subset < 512; ++subset) {
      for (size_t i = 0; i < keep.size(); ++i) keep[i] = (subset >> i & 1) != 0;
      least = std::min(least, cost(Subtree(tree, keep)));
    }
    EXPECT_NEAR(cost(Prune(tree, prices, price)), least, 1e-9) << price;
  }
}

TEST(Prune, AFailingChildDoesNotTakeItsSiblingsSplitsWithIt) {
  const Dataset data = NumericDataset({{1, 2, 3, 4, 5}}, {100, 0, 0, 1, 1});
  const Tree merged = MergeFailingChildren(GrowOnAll(data), data.table, AllRows(5),
                                           [](RowSpan child, size_t) { return child.size() >= 2; });
  EXPECT_THAT(Partition(merged, data), ElementsAre(RowList{0, 1, 2}, RowList{3, 4}));
}

TEST(SortByKey, AgreesWithAStableSortOnTiesSignsAndScales) {
  Random random(9);
  std::vector<Keyed> items;
  items.reserve(5000);
  for (uint32_t i = 0; i < 5000; ++i) {
    const double scale = std::vector{0.0, 1e-310, 1.0, 1e300}[random.Below(4)];
    items.push_back({scale * (i % 2 == 0 ? random.Normal() : std::round(random.Normal())), i});
  }
  std::vector<Keyed> expected = items;
  std::ranges::stable_sort(expected, {}, &Keyed::key);
  SortByKey(items);
  EXPECT_TRUE(std::ranges::equal(items, expected, {}, &Keyed::index, &Keyed::index));
}

}  // namespace
}  // namespace nsnt
