// What every kind of training promises.
#include "core/train/train.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/substitute.h"
#include "core/model/model_file.h"
#include "core/model/predict.h"
#include "core/train/prepare.h"
#include "tests/core/train/training.h"
#include "tests/support/random_data.h"

namespace nsnt {
namespace {

struct Kind {
  const char* name;
  const char* options;
};

class EveryKind : public testing::TestWithParam<Kind> {
 protected:
  static bool IsCausal() { return OptionsOf(GetParam().options).kind() == v1::MODEL_KIND_CAUSAL; }

  static Dataset MakeData(int classes) {
    Random random(5);
    Dataset data = RandomDataset({.rows = 400, .numeric = 3, .classes = classes}, random);
    if (!IsCausal()) return data;
    if (classes == 2) data.schema.classes = {"no", "yes"};
    data.schema.treatment = "arm";
    data.schema.control_arm = "0";
    data.schema.treated_arm = "1";
    for (size_t row = 0; row < data.RowCount(); ++row) {
      data.treated.push_back(row % 2);
      if (classes == 0 && row % 2 == 1 && data.table.columns[0][row] > 0) data.target[row] += 6;
    }
    return data;
  }

  static absl::StatusOr<std::shared_ptr<const Model>> Run(const Dataset& data,
                                                          const std::string& more = "",
                                                          const Job& job = {}) {
    return TrainOn(data, GetParam().options + (" " + more), job);
  }

  static std::vector<double> OutputsOf(const Model& model, const Dataset& data) {
    return Answer(model.predictor, data.table).outputs.values;
  }
};

TEST_P(EveryKind, OneSeedGivesOneLoadableModelOnOneAndTwoThreads) {
  for (const int classes : {0, IsCausal() ? 2 : 3}) {
    const Dataset data = MakeData(classes);
    const std::shared_ptr<const Model> model = Run(data, "seed: 7").value();
    const EncodedModel encoded = EncodeModel(*model);
    EXPECT_EQ(EncodeModel(*Run(data, "seed: 7", {.threads = 2}).value()).hash, encoded.hash);
    EXPECT_EQ(OutputsOf(*DecodeModel(encoded.bytes).value().model, data), OutputsOf(*model, data));
  }
}

TEST_P(EveryKind, HeldOutRowsChangeTheScoresButNotTheModel) {
  Dataset data = MakeData(0);
  const std::shared_ptr<const Model> before = Run(data).value();
  TrainingTable table{.data = data, .training_rows = data.RowCount()};
  const Partition parts = Prepare(OptionsOf(GetParam().options), table).value();
  ASSERT_EQ(parts.held_out.size(), 40);
  for (const RowIndex row : parts.held_out) {
    data.target[row] = row % 7;
    data.table.columns[0][row] = 0.5;
  }
  const std::shared_ptr<const Model> after = Run(data).value();
  EXPECT_EQ(OutputsOf(*after, data), OutputsOf(*before, data));
  EXPECT_NE(after->report.scores().DebugString(), before->report.scores().DebugString());
}

TEST_P(EveryKind, ProgressEndsAtOneAndCancellingStopsTheWork) {
  const Dataset data = MakeData(0);
  std::vector<double> fractions;
  std::atomic<int> polls = 0;
  const Job watch{.cancelled = [&] { return ++polls < 0; },
                  .on_progress = [&](std::string_view, double done) { fractions.push_back(done); }};
  ASSERT_TRUE(Run(data, "", watch).ok());
  EXPECT_EQ(fractions.back(), 1);
  EXPECT_THAT(fractions, testing::Each(testing::AllOf(testing::Ge(0), testing::Le(1))));
  for (const int patience : {0, polls / 2, polls - 1}) {
    polls = 0;
    EXPECT_TRUE(absl::IsCancelled(
        Run(data, "", {.cancelled = [&] { return ++polls > patience; }}).status()));
  }
}

TEST_P(EveryKind, RowWeightsPullTheModelAtAnyMagnitude) {
  Dataset data = MakeData(0);
  for (std::vector<double>& column : data.table.columns) std::ranges::fill(column, 0);
  for (const double unit : {1.0, 1e300, 1e-300}) {
    for (size_t row = 0; row < data.RowCount(); ++row) {
      const bool heavy = row % 4 < 2;
      data.weights[row] = heavy ? 99 * unit : unit;
      data.target[row] = heavy && (!IsCausal() || data.treated[row] == 1) ? 10 : 0;
    }
    EXPECT_NEAR(OutputsOf(*Run(data).value(), data)[0], 9.9, 1) << unit;
  }
}

// Each table is read from CSV, so that its schema is the one a caller would get.
TEST_P(EveryKind, DegenerateTablesGiveAFiniteModelOrAClearError) {
  struct Case {
    const char* pattern;  // Of each row's x and y, where $0 cycles from -17 to 17.
    bool must_train;
    int rows = 120;
    const char* extra = "";
  };
  // The paper's recipe scales by the range, and leaves the target as it is.
  const bool robust = OptionsOf(GetParam().options).recipe() != v1::RECIPE_PAPER;
  for (const Case& test : std::vector<Case>{{"$0,$0.5", !IsCausal(), 2},
                                            {"$0,class$0", !IsCausal(), 2},
                                            {"$0,0.1", false},
                                            {"3,$0.5", false},
                                            {"$0,common", true, 120, "1,lone,0\n"},
                                            {"$0,$0.5", true, 120, "1e300,1,0\n"},
                                            {"$0e307,$0.5", robust},
                                            {"$0e-307,$0.5", true},
                                            {"$0e-300,$0e98", robust},
                                            {"$0e300,$0e-99", true},
                                            {"$0,$0e300", false},
                                            {"$0,$0e-300", false}}) {
    SCOPED_TRACE(absl::StrCat(test.rows, " of ", test.pattern, " and ", test.extra));
    v1::TrainOptions options = OptionsOf(GetParam().options);
    if (!IsCausal()) options.add_ignore("arm");
    if (IsCausal() && absl::StrContains(test.extra, "lone")) options.set_positive_class("lone");
    v1::Table piece;
    piece.set_csv(absl::StrCat("x,y,arm\n", test.extra));
    for (int row = 0; row < test.rows; ++row) {
      absl::StrAppend(piece.mutable_csv(), absl::Substitute(test.pattern, row % 35 - 17), ",",
                      row % 2, "\n");
    }
    TrainingReader reader(options, {}, {});
    ASSERT_TRUE(reader.Add(piece).ok());
    const absl::StatusOr<TrainingTable> table = reader.Finish();
    const auto model = table.ok() ? Train(*table, options, {}, {}) : table.status();
    if (!model.ok()) {
      EXPECT_TRUE(!test.must_train && absl::IsInvalidArgument(model.status())) << model.status();
      continue;
    }
    EXPECT_EQ(DecodeModel(EncodeModel(**model).bytes).status(), absl::OkStatus());
    EXPECT_TRUE(std::ranges::all_of(OutputsOf(**model, table->data),
                                    [](double output) { return std::isfinite(output); }));
  }
}

INSTANTIATE_TEST_SUITE_P(
    Train, EveryKind,
    testing::Values(Kind{"Cart", "kind: MODEL_KIND_CART"},
                    Kind{"Honest", "kind: MODEL_KIND_CART honest: true"},
                    Kind{"Oblique", "kind: MODEL_KIND_OBLIQUE max_leaves: 4"},
                    Kind{"Causal", "kind: MODEL_KIND_CAUSAL causal { treatment: 'arm' }"},
                    Kind{"Neural", "network { epochs: 20 }"},
                    Kind{"Paper", "recipe: RECIPE_PAPER max_leaves: 8"},
                    Kind{"Exact", "exact: true max_leaves: 4 network { epochs: 20 }"}),
    [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace nsnt
