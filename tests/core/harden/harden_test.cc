#include "core/harden/harden.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "core/base/decimal.h"
#include "core/data/describe.h"
#include "core/distill/extra_rows.h"
#include "core/model/predictor.h"
#include "tests/support/random_data.h"

namespace nsnt {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;

using Row = Table::RowView;
using Function = std::function<double(Row)>;

Teacher TeacherOf(const std::vector<Function>& functions) {
  return [functions](const Table& table) {
    ScoreMatrix scores(table.RowCount(), functions.size());
    for (size_t row = 0; row < table.RowCount(); ++row) {
      for (size_t i = 0; i < functions.size(); ++i)
        scores.Row(row)[i] = functions[i](table.Row(row));
    }
    return scores;
  };
}

void DescribeFeatures(Dataset& data) {
  for (size_t i = 0; i < data.table.columns.size(); ++i) {
    data.schema.features[i] = Describe(data.schema.features[i], data.table.columns[i]);
  }
}

// Features uniform on [0, 1), and a target of zero.
Dataset UniformData(size_t rows, size_t features) {
  Random random(1);
  Dataset data = {.target = std::vector<double>(rows), .weights = std::vector<double>(rows, 1)};
  data.schema.features.resize(features);
  data.table.columns.assign(features, std::vector<double>(rows));
  for (std::vector<double>& column : data.table.columns) {
    std::ranges::generate(column, [&] { return random.Uniform(); });
  }
  DescribeFeatures(data);
  return data;
}

// Hardens `function`, which is also the target.
Tree Imitate(Dataset data, const Function& function, const HardenOptions& options = {},
             const Job& job = {}) {
  const Teacher teacher = TeacherOf({function});
  data.target = teacher(data.table).values;
  return Harden(SetOf(data, AllRows(data.RowCount())), teacher, options, job).value();
}

std::vector<double> Scores(const Tree& tree, const Table& table) {
  return Predictor{.tree = tree}.Scores(table).values;
}

void ExpectImitates(const Tree& tree, const Table& table, const Function& function, double error) {
  EXPECT_THAT(Scores(tree, table),
              Pointwise(DoubleNear(error), TeacherOf({function})(table).values));
}

double Bowl(Row row) { return std::pow(row[0] - 0.5, 2) + std::pow(row[1] - 0.5, 2) + row[2] / 4; }

TEST(HardenTest, ALinearTeacherBecomesOneLeafWithItsOwnCoefficients) {
  const Tree tree =
      Imitate(UniformData(200, 4), [](Row row) { return 7 + 30 * row[2] - 2 * row[0]; });
  ASSERT_EQ(tree.LeafCount(), 1);
  const Formula& formula = tree.leaves[0].scores[0];
  ASSERT_EQ(formula.terms.size(), 2);
  EXPECT_EQ(formula.intercept, 7);
  EXPECT_EQ(formula.terms[0].feature, 2);
  EXPECT_EQ(formula.terms[0].coefficient, 30);
  EXPECT_EQ(formula.terms[1].coefficient, -2);
}

TEST(HardenTest, SplitsWhereTheSlopeChangesThoughNeitherSideHasAnotherMean) {
  const Function twist = [](Row row) { return (row[0] >= 0.3 ? 1 : -1) * (row[1] - 0.5); };
  const Tree tree = Imitate(UniformData(400, 3), twist, {.limits = {.max_leaves = 2}});
  ASSERT_EQ(tree.LeafCount(), 2);
  EXPECT_EQ(tree.splits[0].feature, 0);
  EXPECT_NEAR(tree.splits[0].threshold, 0.3, 0.02);
}

TEST(HardenTest, KeepsToEveryLimitAndCountsOnlyRealRows) {
  const Dataset data = UniformData(300, 5);
  const GrowthLimits limits = {
      .max_leaves = 9, .max_depth = 4, .min_leaf_rows = 20, .min_child_share = 0.3};
  const Function steep = [](Row row) { return std::exp(2 * row[0]) * Bowl(row); };
  const Tree tree = Imitate(data, steep, {.limits = limits, .max_terms = 2});
  EXPECT_GT(tree.LeafCount(), 3);
  EXPECT_LE(tree.LeafCount(), 9);
  EXPECT_LE(tree.Depth(), 4);
  for (const Leaf& leaf : tree.leaves) EXPECT_LE(leaf.scores[0].terms.size(), 2);
  for (const RowList& rows : RowsByLeaf(tree, data.table, AllRows(300))) EXPECT_GE(rows.size(), 20);
  for (const RowList& rows : RowsByLeaf(FirstLeaves(tree, 2), data.table, AllRows(300))) {
    EXPECT_GE(rows.size(), 90);
  }
}

TEST(HardenTest, WithoutTermsLeavesAreConstants) {
  const Tree tree = Imitate(UniformData(100, 3), Bowl, {.max_terms = 0});
  EXPECT_GT(tree.LeafCount(), 1);
  for (const Leaf& leaf : tree.leaves) EXPECT_TRUE(leaf.scores[0].terms.empty());
}

TEST(HardenTest, DoesNotExtrapolate) {
  const Tree tree = Imitate(UniformData(100, 1), [](Row row) { return 10 * row[0]; });
  EXPECT_THAT(Scores(tree, {.columns = {{-1e308, 1e308}}}),
              ElementsAre(DoubleNear(0, 0.3), DoubleNear(10, 0.3)));
}

TEST(HardenTest, NumbersAreShortAndTermsKnowTheirMeanOverRealRows) {
  const Dataset data = UniformData(300, 3);
  const Tree tree = Imitate(data, Bowl, {.limits = {.max_leaves = 6}});
  const std::vector<RowList> rows = RowsByLeaf(tree, data.table, AllRows(300));
  ASSERT_EQ(tree.LeafCount(), 6);
  for (const Split& split : tree.splits)
    EXPECT_EQ(split.threshold, RoundToDigits(split.threshold, 4));
  for (int leaf = 0; leaf < tree.LeafCount(); ++leaf) {
    const Formula& formula = tree.leaves[leaf].scores[0];
    for (const double number : {formula.intercept, formula.lower, formula.upper}) {
      EXPECT_EQ(number, RoundToDigits(number, 4));
    }
    for (const Term& term : formula.terms) {
      EXPECT_EQ(term.coefficient, RoundToDigits(term.coefficient, 4));
      double sum = 0;
      for (const RowIndex row : rows[leaf]) sum += data.table.columns[term.feature][row];
      EXPECT_NEAR(term.mean, sum / rows[leaf].size(), 1e-12);
    }
  }
}

TEST(HardenTest, RoundingSparesSmallDifferencesOfLargeNumbers) {
  Dataset data = UniformData(200, 2);
  for (size_t row = 0; row < 200; ++row) {
    data.table.columns[0][row] += 1.7e9;
    data.table.columns[1][row] = data.table.columns[0][row] + data.table.columns[1][row] / 10;
  }
  DescribeFeatures(data);
  const Function gap = [](Row row) { return 12.3456 * (row[1] - row[0]); };
  ExpectImitates(Imitate(data, gap), data.table, gap, 0.02);
}

TEST(HardenTest, UnitsDoNotMatter) {
  const HardenOptions options = {.limits = {.max_leaves = 8}};
  const Dataset plain = UniformData(200, 3);
  const std::vector<double> expected = Scores(Imitate(plain, Bowl, options), plain.table);
  for (const double unit : {1e-200, 1e200}) {
    Dataset data = plain;
    for (double& cell : data.table.columns[0]) cell *= unit;
    DescribeFeatures(data);
    const Function scaled = [&](Row row) {
      const Table one = {.columns = {{row[0] / unit}, {row[1]}, {row[2]}}};
      return unit * Bowl(one.Row(0));
    };
    std::vector<double> scores = Scores(Imitate(data, scaled, options), data.table);
    for (double& score : scores) score /= unit;
    EXPECT_THAT(scores, Pointwise(DoubleNear(0.01), expected)) << unit;
  }
}

TEST(HardenTest, LearnsWhatCategoriesAndGapsDoToASlope) {
  Dataset data = UniformData(400, 3);
  data.schema.features[1] = {.type = FeatureType::kCategorical, .categories = {"a", "b", "c", "d"}};
  for (double& cell : data.table.columns[1]) cell = std::floor(4 * cell);
  for (double& cell : data.table.columns[2]) cell = cell < 0.3 ? kMissing : cell;
  DescribeFeatures(data);
  const Function function = [](Row row) {
    return row[0] * ((row[1] == 0 || row[1] == 2 ? 5 : 1) + (IsMissing(row[2]) ? 2 : 0));
  };
  const Tree tree = Imitate(data, function);
  EXPECT_EQ(tree.LeafCount(), 4);
  ExpectImitates(tree, data.table, function, 0.01);
}

TEST(HardenTest, AnUnseenCategoryOrGapGoesWithMostRows) {
  Dataset data = UniformData(200, 1);
  data.schema.features[0] = {.type = FeatureType::kCategorical, .categories = {"a", "b", "unused"}};
  for (const double common : {0, 1}) {
    for (size_t row = 0; row < 200; ++row)
      data.table.columns[0][row] = row < 150 ? common : 1 - common;
    const Tree tree = Imitate(data, [](Row row) { return row[0]; }, {.max_terms = 0});
    EXPECT_THAT(Scores(tree, {.columns = {{kUnseenCategory, kMissing, 2, 1 - common}}}),
                ElementsAre(common, common, common, 1 - common));
  }
}

// A stored starting tree fixes the categories, so training rows can hold others.
TEST(HardenTest, LearnsWhereUnseenCategoriesGoIfTrainingRowsHoldThem) {
  Dataset data = UniformData(90, 1);
  data.schema.features[0] = {.type = FeatureType::kCategorical, .categories = {"a", "b"}};
  for (double& cell : data.table.columns[0]) cell = std::floor(3 * cell) - 1;
  const Function unseen = [](Row row) { return row[0] == kUnseenCategory ? 5 : 1; };
  ExpectImitates(Imitate(data, unseen, {.max_terms = 0}), data.table, unseen, 0);
}

TEST(HardenTest, HeavyRowsAreImitatedBest) {
  Dataset data = UniformData(300, 1);
  const Function vee = [](Row row) { return std::abs(row[0] - 0.5); };
  for (const double side : {-1, 1}) {
    for (size_t row = 0; row < 300; ++row) {
      data.weights[row] = side * (data.table.columns[0][row] - 0.5) > 0 ? 1e4 : 1;
    }
    const Tree tree = Imitate(data, vee, {.limits = {.max_leaves = 1}});
    EXPECT_GT(side * tree.leaves[0].scores[0].terms.at(0).coefficient, 0.6);
  }
}

TEST(HardenTest, KeepsOnlyTheLeavesThatValidationSupports) {
  Dataset data = UniformData(600, 3);
  const RowList all = AllRows(600);
  const RowSpan training = RowSpan(all).first(300);
  const RowSpan validation = RowSpan(all).last(300);
  const auto leaves = [&] {
    return Harden(SetOf(data, training, validation), TeacherOf({Bowl}), {}, {})->LeafCount();
  };
  data.target = TeacherOf({Bowl})(data.table).values;
  const int without_noise = leaves();
  Random random(2);
  for (const RowIndex row : validation) data.target[row] += 0.1 * random.Normal();
  const int with_noise = leaves();
  for (const RowIndex row : validation) data.target[row] = data.table.columns[2][row] / 4 + 1.0 / 6;
  EXPECT_EQ(leaves(), 1);
  EXPECT_GT(with_noise, 1);
  EXPECT_GT(without_noise, 2 * with_noise);
}

TEST(HardenTest, GivesEachOfManyClassesAFormula) {
  Dataset data = UniformData(300, 3);
  data.schema.classes = {"a", "b", "c"};
  const Teacher teacher =
      TeacherOf({[](Row row) { return 20 * std::abs(row[0] - 0.5); },
                 [](Row row) { return 10 * row[1]; }, [](Row row) { return 10 * row[2]; }});
  const auto likeliest = [](const ScoreMatrix& scores, size_t row) {
    return std::ranges::max_element(scores.Row(row)) - scores.Row(row).begin();
  };
  const ScoreMatrix taught = teacher(data.table);
  for (size_t row = 0; row < 300; ++row) data.target[row] = likeliest(taught, row);
  const Predictor learner = {.tree = Harden(SetOf(data, AllRows(300)), teacher, {}, {}).value()};
  const ScoreMatrix learned = learner.Scores(data.table);
  ASSERT_EQ(learned.width, 3);
  int agreed = 0;
  for (size_t row = 0; row < 300; ++row) agreed += likeliest(learned, row) == data.target[row];
  EXPECT_GE(agreed, 294);
}

TEST(HardenTest, FindsTheFewFeaturesThatMatterInAWideTable) {
  const Dataset data = UniformData(100, 600);
  const Function function = [](Row row) { return row[599] + 4 * std::abs(row[300] - 0.5); };
  const Tree tree = Imitate(data, function, {.limits = {.max_leaves = 2}});
  ExpectImitates(tree, data.table, function, 0.1);
}

TEST(HardenTest, OneRowOrAConstantTeacherGivesAConstant) {
  for (const size_t rows : {1, 2, 50}) {
    const Tree tree = Imitate(UniformData(rows, 2), [](Row) { return 3.25; });
    ASSERT_EQ(tree.LeafCount(), 1);
    EXPECT_EQ(tree.leaves[0].scores[0].intercept, 3.25);
    EXPECT_TRUE(tree.leaves[0].scores[0].terms.empty());
  }
}

TEST(HardenTest, ThreadsDoNotChangeTheTree) {
  Random random(3);
  const Dataset data = RandomDataset({.rows = 700}, random);
  const Predictor teacher = {.tree = RandomTree(data, {.formulas = true}, random)};
  const Function function = [&](Row row) {
    return teacher.tree.leaves[teacher.tree.FindLeaf(row)].scores[0].Evaluate(row);
  };
  const HardenOptions options = {.limits = {.max_leaves = 12}};
  const Tree tree = Imitate(data, function, options);
  const Table rows = WithEdgeRows(data, tree);
  EXPECT_GT(tree.LeafCount(), 2);
  EXPECT_EQ(Scores(Imitate(data, function, options, {.threads = 3}), rows), Scores(tree, rows));
}

TEST(HardenTest, StopsAtWhicheverStageItIsCancelled) {
  const Dataset data = UniformData(40, 3);
  std::atomic<int> polls_left = 0;
  const Job job = {.cancelled = [&] { return --polls_left < 0; }};
  for (int polls = 0;; polls += 1 + polls / 30) {
    polls_left = polls;
    const absl::Status status =
        Harden(SetOf(data, AllRows(40)), TeacherOf({Bowl}), {}, job).status();
    if (polls_left >= 0) {
      EXPECT_TRUE(status.ok());
      EXPECT_GT(polls, 10);
      return;
    }
    EXPECT_TRUE(absl::IsCancelled(status)) << polls;
  }
}

TEST(ExtraRowsTest, StayValidAndMostlyNearTheRowsTheyCameFrom) {
  Random random(4);
  Dataset data = RandomDataset({.rows = 600, .missing_share = 0}, random);
  // Two clusters that differ in every feature, with nothing between them.
  for (size_t feature = 0; feature < data.table.columns.size(); ++feature) {
    const Feature& about = data.schema.features[feature];
    for (size_t row = 0; row < 600; ++row) {
      double& cell = data.table.columns[feature][row];
      cell = about.IsCategorical()
                 ? row % 2
                 : (cell - about.min) / (about.max - about.min) * 9 + 1000 * (row % 2);
      if (about.whole_numbers) cell = std::round(cell);
    }
  }
  DescribeFeatures(data);
  AppendExtraRows(data.schema, 1500, random, {}, data.table);
  ASSERT_EQ(data.table.RowCount(), 2100);
  int near = 0;
  for (size_t row = 600; row < 2100; ++row) {
    const Row extra = data.table.Row(row);
    ASSERT_EQ(extra[0], std::clamp(extra[0], 0.0, 1009.0));
    ASSERT_EQ(extra[1], std::round(extra[1]));
    ASSERT_EQ(extra[4], extra[4] != 0);
    near += std::abs(extra[0] - 1000 * (row % 2)) < 20;
  }
  EXPECT_GT(near, 0.9 * 1500);
}

}  // namespace
}  // namespace nsnt
