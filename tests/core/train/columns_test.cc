#include "core/train/columns.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "tests/core/train/training.h"

namespace nsnt {
namespace {

TEST(ColumnOptionsTest, ATrendRefersToTheSecondClassWhicheverIsPositive) {
  TrainingTable table;
  table.data.schema = {.features = {{.name = "a"}, {.name = "B"}, {.name = "c"}},
                       .classes = {"no", "yes"}};
  const std::string options = R"(monotone { key: "b" value: MONOTONE_INCREASE }
                                 monotone { key: "c" value: MONOTONE_DECREASE }
                                 reason_codes { key: "a" value: "R1" })";
  for (const int positive : {0, 1}) {
    Model model{.schema = table.data.schema,
                .decision = {.positive_class = positive},
                .options = OptionsOf(options)};
    ASSERT_TRUE(BindColumnOptions(table, model).ok());
    const double sign = positive == 1 ? 1 : -1;
    EXPECT_EQ(model.trends[0], Trend::kFree);
    EXPECT_EQ(model.trends.Sign(1), sign);
    EXPECT_EQ(model.trends.Sign(2), -sign);
    EXPECT_THAT(model.reason_codes, testing::ElementsAre("R1", "", ""));
  }
}

TEST(ColumnOptionsTest, AScorecardTakesItsSizeAndFineTuningOptions) {
  const v1::TrainOptions options = OptionsOf(R"(
      kind: MODEL_KIND_SCORECARD max_leaves: 32 max_depth: 3 min_leaf_rows: 9 min_child_share: 0.1
      network { epochs: 3 time_budget_seconds: 5 }
      monotone { key: "a" value: MONOTONE_INCREASE })");
  EXPECT_EQ(CheckOptions(options, {}), absl::OkStatus());
}

}  // namespace
}  // namespace nsnt
