#include "core/distill/committee.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <set>
#include <vector>

#include "core/distill/blend.h"
#include "core/distill/feature_coder.h"
#include "core/distill/forest.h"
#include "core/distill/student.h"
#include "tests/support/random_data.h"
#include "tests/support/simulation.h"

namespace nsnt {
namespace {

double Wave(Table::RowView row) { return std::sin(6 * row[0]) + 2 * row[1] * row[2]; }

// The mean squared error, on `truth`, of a committee of `recipe` that learns from `data`.
double CommitteeError(const Dataset& data, const Dataset& truth, const Recipe& recipe) {
  const RowList rows = AllRows(data.RowCount());
  const Committee committee =
      TrainCommittee(SetOf(data, rows), recipe, {}, std::nullopt, Random(0), {}).value();
  const std::vector<double> scores = committee.Scores(truth.table, {}).values;
  double error = 0;
  for (size_t row = 0; row < scores.size(); ++row)
    error += std::pow(scores[row] - truth.target[row], 2);
  return error / static_cast<double>(scores.size());
}

TEST(BoosterTest, LearnsTheInteractionThatCurvesCannotWhicheverSideGapsBelongTo) {
  const auto draw = [](size_t rows, double noise, Random random) {
    Dataset data = UniformDataset(
        rows, 3, [](Table::RowView row) { return (row[0] > 0.6) == (row[1] > 0.3) ? 1.0 : -1.0; },
        noise, random);
    for (double& cell : data.table.columns[0]) cell = cell > 0.9 ? kMissing : cell;
    for (double& cell : data.table.columns[1]) cell = cell < 0.1 ? kMissing : cell;
    return data;
  };
  const Dataset data = draw(3000, 0.3, Random(1));
  const Dataset truth = draw(1000, 0, Random(2));
  EXPECT_GT(CommitteeError(data, truth, {.members = {{CurvesMember()}}}), 0.5);
  for (const bool from_curves : {false, true}) {
    EXPECT_LT(
        CommitteeError(data, truth, {.members = {{BoosterMember{{.from_curves = from_curves}}}}}),
        0.04);
  }
}

TEST(CommitteeTest, EffortFollowsWhatTheCurvesLeaveToLearn) {
  const auto effort_on = [](double (*truth)(Table::RowView), double noise) {
    Random random(12);
    const Dataset data = UniformDataset(5000, 3, truth, noise, random);
    const RowList rows = AllRows(data.RowCount());
    const TrainingSet set = SetOf(data, rows);
    const Committee committee = TrainCommittee(set, {}, {}, std::nullopt, random, {}).value();
    double weight = 0;
    for (const Committee::Member& member : committee.members) weight += member.weight;
    EXPECT_NEAR(weight, 1, 1e-9);
    return PrepareStudent(set, &committee, {}, {}, random, {})->effort;
  };
  EXPECT_EQ(effort_on([](Table::RowView row) { return row[0] + row[1]; }, 1),
            Recipe().least_effort);
  EXPECT_EQ(effort_on(Wave, 0.02), 1);
}

TEST(BoosterTest, BlocksOfRowsReachTheLeavesThatSingleStepsDo) {
  Random random(3);
  std::vector<ByteBlock> columns(3);
  for (ByteBlock& column : columns) {
    for (uint8_t& bin : column.rows) bin = random.Below(4) == 0 ? 0 : random.Below(256);
  }
  const auto byte = [&](size_t bound) { return static_cast<uint8_t>(random.Below(bound)); };
  BoostedTree tree;
  for (size_t i = 0; i < 60; ++i) {
    tree.steps.push_back({byte(3), byte(i + 1), static_cast<uint8_t>(1 + byte(255)), byte(2)});
  }
  const ByteBlock leaves = tree.Leaves(columns.data());
  for (size_t row = 0; row < kByteBlockRows; ++row) {
    size_t leaf = 0;
    for (size_t i = 0; i < tree.steps.size(); ++i) {
      const BoostedTree::Step& step = tree.steps[i];
      const uint8_t bin = columns[step.column].rows[row];
      if (leaf == step.leaf && (bin == 0 ? step.missing_right != 0 : bin >= step.first_right_bin))
        leaf = i + 1;
    }
    ASSERT_EQ(leaves.rows[row], leaf);
  }
}

TEST(CategoryPairsTest, CurvesLearnAnEffectThatOnlyCombinationsHave) {
  constexpr int kCategories = 20;
  const auto draw = [](size_t rows, double noise, Random random) {
    const auto effect = [](Table::RowView row) {
      return Random(static_cast<uint64_t>(row[0] * kCategories))
          .Fork(static_cast<uint64_t>(row[1] * kCategories))
          .Normal();
    };
    Dataset data = UniformDataset(rows, 3, effect, noise, random);
    for (Feature& feature : data.schema.features) {
      feature = {.type = FeatureType::kCategorical,
                 .categories = std::vector<std::string>(kCategories)};
    }
    for (std::vector<double>& column : data.table.columns) {
      for (double& cell : column) cell = std::floor(cell * kCategories);
    }
    return data;
  };
  const Dataset data = draw(4000, 0.3, Random(4));
  const Dataset truth = draw(1000, 0, Random(5));
  Recipe recipe{.members = {{CurvesMember()}}};
  EXPECT_LT(CommitteeError(data, truth, recipe), 0.05);
  recipe.pairs.most_pairs = 0;
  EXPECT_GT(CommitteeError(data, truth, recipe), 0.7);
}

TEST(FeatureCoderTest, ACommonCategoryHasOneValueOnlyWhereItsEffectOutweighsItsNoise) {
  constexpr int kCategories = 20;
  Random random(6);
  Dataset data = UniformDataset(
      6000, 2, [](Table::RowView row) { return std::floor(row[0] * kCategories); }, 1, random);
  for (Feature& feature : data.schema.features) {
    feature = {.type = FeatureType::kCategorical,
               .categories = std::vector<std::string>(kCategories)};
  }
  for (std::vector<double>& column : data.table.columns) {
    for (double& cell : column) cell = std::floor(cell * kCategories);
  }
  const RowList rows = AllRows(data.RowCount());
  const std::vector<Fold> folds = MixedFolds(data, rows, 5, random);
  FeatureCoder coder = FeatureCoder::Fit(SetOf(data, rows), folds, {}, {}).value();
  const Table coded = coder.CodeTrainingRows(data, folds).data.table;
  const auto values = [&](size_t column) {
    return std::set(coded.columns[column].begin(), coded.columns[column].end()).size();
  };
  EXPECT_EQ(values(0), kCategories);
  EXPECT_EQ(values(1), kCategories * folds.size());
}

TEST(BlendTest, CancelsOppositeErrorsAndDropsAUselessCandidate) {
  Random random(10);
  const Dataset data = UniformDataset(2000, 3, Wave, 0, random);
  std::vector<ScoreMatrix> outputs(3, ScoreMatrix(data.RowCount(), 1));
  for (size_t row = 0; row < data.RowCount(); ++row) {
    const double error = random.Normal();
    outputs[0].values[row] = data.target[row] + error;
    outputs[1].values[row] = data.target[row] - 3 * error;
    outputs[2].values[row] = 10 * random.Normal();
  }
  const Blend blend =
      ChooseBlend({data, ChooseObjective(data.schema), AllRows(data.RowCount())}, outputs);
  EXPECT_NEAR(blend.weights[0], 0.75, 0.02);
  EXPECT_NEAR(blend.weights[1], 0.25, 0.02);
  EXPECT_EQ(blend.weights[2], 0);
  EXPECT_LT(blend.loss, 0.01);
}

TEST(ForestTest, RecallsItsRowsInAnyOrder) {
  Random random(11);
  const Dataset data = RandomDataset({.rows = 200, .classes = 3}, random);
  RowList rows = AllRows(data.RowCount());
  const Forest forest = Forest::Grow(data, rows, 8, 1, random, {}).value();
  random.Shuffle(rows);
  const ScoreMatrix outputs = forest.Outputs(data.table, rows);
  for (size_t i = 0; i < rows.size(); ++i) {
    EXPECT_GT(outputs.Row(i)[static_cast<size_t>(data.target[rows[i]])], 0.7);
  }
}

}  // namespace
}  // namespace nsnt
