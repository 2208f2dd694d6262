// Options, the decision rule, the report and the leaves' evidence.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "core/assess/intervals.h"
#include "core/assess/metrics.h"
#include "core/data/describe.h"
#include "core/model/predict.h"
#include "core/train/evidence.h"
#include "tests/core/train/training.h"
#include "tests/support/random_data.h"

namespace nsnt {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr char kCart[] = "kind: MODEL_KIND_CART ";

Dataset MakeData(size_t rows, int classes = 0) {
  Random random(9);
  return RandomDataset({.rows = rows, .classes = classes}, random);
}

// One feature, x = 0, 1, 2 and so on.
Dataset Line(std::vector<double> target, std::vector<std::string> classes = {}) {
  const RowList rows = AllRows(target.size());
  const std::vector<double> x(rows.begin(), rows.end());
  return {.schema = {.features = {Describe({.name = "x"}, x)}, .classes = std::move(classes)},
          .table = {{x}},
          .target = std::move(target),
          .weights = std::vector<double>(x.size(), 1)};
}

void ExpectRefused(const absl::Status& status, const std::string& message) {
  EXPECT_TRUE(absl::IsInvalidArgument(status)) << message;
  EXPECT_THAT(std::string(status.message()), HasSubstr(message));
}

TEST(TrainOptions, FaultsNameTheirFlag) {
  for (const auto& [options, message] : std::vector<std::pair<const char*, const char*>>{
           {"max_leaves: 0", "options.max_leaves must be at least 1 and at most 4096, but is 0"},
           {"max_leaves: 4097", "options.max_leaves"},
           {"max_depth: -1", "options.max_depth"},
           {"holdout: nan", "options.holdout"},
           {"threshold: 1", "options.threshold"},
           {"min_child_share: 0.51", "options.min_child_share"},
           {"kind: MODEL_KIND_CART prune_lambda: inf",
            "options.prune_lambda must be at least 0 and fin"},
           {"network { learning_rate: 0 }", "options.network.learning_rate"},
           {"network { time_budget_seconds: -1 }", "options.network.time_budget_seconds"},
           {"class_weights { key: 'a' value: 0 }", "options.class_weights for \"a\""},
           {"kind: MODEL_KIND_SCORECARD max_leaves: 33", "at most 32"},
           {"kind: MODEL_KIND_SCORECARD exact: true", "options.exact=true is not for"},
           {"kind: MODEL_KIND_SCORECARD network { learning_rate: 1 }", "learning_rate is not for"},
           {"kind: MODEL_KIND_SCORECARD honest: true", "options.honest is not for"},
           {"kind: MODEL_KIND_SCORECARD network { leaf_contrast: 1 }", "leaf_contrast is not for"},
           {"monotone { key: 'a' }", "must be increase or decrease"},
           {"kind: 9", "options.kind"},
           {"honest: true", "options.honest"},
           {"max_terms: 3", "options.max_terms needs options.exact"},
           {"kind: MODEL_KIND_CART exact: true", "options.exact=true is not for"},
           {"kind: MODEL_KIND_OBLIQUE network { epochs: 3 }", "options.network.epochs is not for"},
           {"oblique { max_split_features: 2 }", "options.oblique.max_split_features needs"},
           {"kind: MODEL_KIND_OBLIQUE oblique { separate_sample: true }", "data-driven"},
           {"causal { treatment: 'arm' }",
            "options.causal.treatment is not for options.kind=\"neural-tree\"; use "
            "options.kind=\"causal\""},
           {"kind: MODEL_KIND_CAUSAL", "needs options.causal.treatment"},
           {"task: TASK_REGRESSION balanced: true", "options.balanced"},
           {"balanced: true threshold: 0.2", "options.threshold"}}) {
    ExpectRefused(CheckOptions(OptionsOf(options), {}), message);
  }
  ExpectRefused(CheckOptions({}, {}), "options.target");
}

TEST(TrainOptions, ClassOptionsMustSuitTheTarget) {
  ExpectRefused(TrainOn(MakeData(30), "threshold: 0.2").status(),
                "options.threshold cannot go with a target that was read as a number");
  ExpectRefused(TrainOn(MakeData(30, 3), "threshold: 0.2").status(), "needs two classes");
  ExpectRefused(TrainOn(MakeData(30, 2), "positive_class: 'x'").status(), R"("class0", "class1")");
  ExpectRefused(TrainOn(MakeData(30, 2), "class_weights { key: 'x' value: 2 }").status(),
                "options.class_weights names \"x\"");
}

TEST(TrainOptions, SizeLimitsThatAStartingTreeWouldIgnoreAreRefused) {
  const Tree start;
  for (const std::string limit :
       {"max_leaves: 4", "max_depth: 2", "min_leaf_rows: 9", "min_child_share: 0.1"}) {
    ExpectRefused(CheckOptions(OptionsOf(limit), {.start = &start}), "tree to start from");
    EXPECT_TRUE(CheckOptions(OptionsOf(limit + " exact: true"), {.start = &start}).ok());
  }
}

TEST(Report, WarnsThatAStartingTreeMayHaveSeenTheHeldOutRows) {
  const Tree start;
  const auto warnings = [&](const std::string& options) {
    return Train({.data = MakeData(200), .training_rows = 200},
                 OptionsOf(options + " network { epochs: 1 }"), {.start = &start}, {})
        .value()
        ->report.warnings();
  };
  EXPECT_THAT(warnings(""), ElementsAre(HasSubstr("has seen the held-out rows")));
  EXPECT_TRUE(warnings("holdout: 0").empty());
}

TEST(Report, NamesTheRowsThatItScored) {
  const auto report = [](size_t rows, const std::string& options, size_t validation_rows = 0) {
    return TrainOn(MakeData(rows), kCart + options, {}, validation_rows).value()->report;
  };
  const auto parts = [](const v1::TrainingReport& r) {
    return std::vector<int64_t>{r.sample(), r.training_rows(), r.validation_rows(),
                                r.held_out_rows(), r.scores().rows()};
  };
  EXPECT_THAT(parts(report(200, "")), ElementsAre(v1::SAMPLE_HELD_OUT, 180, 0, 20, 20));
  EXPECT_THAT(parts(report(200, "holdout: 0")), ElementsAre(v1::SAMPLE_TRAINING, 200, 0, 0, 200));
  EXPECT_THAT(parts(report(200, "", 50)), ElementsAre(v1::SAMPLE_VALIDATION, 150, 50, 0, 50));
  EXPECT_THAT(parts(report(200, "holdout: 0.2", 50)),
              ElementsAre(v1::SAMPLE_HELD_OUT, 120, 50, 30, 30));
  EXPECT_THAT(parts(report(99, "")), ElementsAre(v1::SAMPLE_TRAINING, 99, 0, 0, 99));
  EXPECT_THAT(report(99, "").notices(), Contains(HasSubstr("no rows were held out")));
}

TEST(Report, HugeTableGivesUpOnlyEnoughRowsToScoreOn) {
  TrainingTable table{.data = Line(std::vector<double>(600'000)), .training_rows = 600'000};
  EXPECT_EQ(Prepare({}, table).value().held_out.size(), 50'000);
}

TEST(Report, ComparesWithTheModelsThatTheOtherKindsGive) {
  const Dataset data = MakeData(200);
  const std::string network = "network { epochs: 5 } ";
  const v1::TrainingReport exact = TrainOn(data, network + "exact: true").value()->report;
  ASSERT_EQ(exact.comparisons_size(), 2);
  EXPECT_EQ(exact.rule_fidelity(), 1);
  EXPECT_EQ(exact.comparisons(0).name(), "cart");
  EXPECT_EQ(exact.comparisons(0).scores().r2(), TrainOn(data, kCart).value()->report.scores().r2());
  EXPECT_EQ(exact.comparisons(1).name(), "neural-tree");
  EXPECT_EQ(exact.comparisons(1).scores().r2(),
            TrainOn(data, network).value()->report.scores().r2());
  EXPECT_TRUE(TrainOn(data, network + "holdout: 0").value()->report.comparisons().empty());
}

TEST(Decision, ClassWeightsMoveTheModelButNotTheOutcomes) {
  const Dataset data = Line({0, 0, 0, 1}, {"no", "yes"});
  const auto model =
      TrainOn(data, kCart + std::string("max_leaves: 1 class_weights { key: 'yes' value: 9 }"));
  EXPECT_THAT(model.value()->evidence[0].typical_outputs(), ElementsAre(0.25, 0.75));
  EXPECT_THAT(model.value()->evidence[0].outcome().means(), ElementsAre(0.75, 0.25));
  EXPECT_EQ(model.value()->report.scores().accuracy(), 0.25);
}

TEST(Decision, BalancedRuleDividesByEachClassesShare) {
  const std::string balanced = kCart + std::string("balanced: true ");
  const Dataset two = Line({0, 0, 0, 1}, {"no", "yes"});
  EXPECT_EQ(TrainOn(two, balanced).value()->decision.threshold, 0.25);
  const DecisionRule first = TrainOn(two, balanced + "positive_class: 'no'").value()->decision;
  EXPECT_EQ(first.positive_class, 0);
  EXPECT_EQ(first.threshold, 0.75);
  EXPECT_THAT(
      TrainOn(Line({0, 0, 1, 2}, {"a", "b", "c"}), balanced).value()->decision.class_factors,
      ElementsAre(2, 4, 4));
}

// The figures come from SciPy.
TEST(Intervals, MatchTheirDistributions) {
  for (const auto& [degrees, point] : {std::pair{1.0, 12.706205},
                                       {2.5, 3.574655},
                                       {5.0, 2.570582},
                                       {6.0, 2.446912},
                                       {30.5, 2.040869},
                                       {1000.0, 1.962339}}) {
    EXPECT_NEAR(StudentT975(degrees), point, 1e-6 * point);
  }
  EXPECT_NEAR(WilsonInterval(0.3, 10).lower, 0.107791267, 1e-9);
  EXPECT_NEAR(WilsonInterval(0.3, 10).upper, 0.603221853, 1e-9);
  EXPECT_EQ(WilsonInterval(0, 4).lower, 0);
  EXPECT_NEAR(WilsonInterval(0, 4).upper, 0.489890836, 1e-9);
}

TEST(Evidence, EachLeafTakesItsBestRowsAndSaysWhich) {
  const Dataset data = Line({1, 2, 3, 6, 50, 60, 70, 80, 90});
  Fit fit{.predictor = {.tree = {.leaves = {Leaf{.scores = {{.intercept = 0.1}}}}}}};
  fit.predictor.tree.SplitLeaf(fit.predictor.tree.SplitLeaf(0, {.threshold = 5}), {.threshold = 7});
  const Partition parts{.training = {4, 5, 7, 8}, .validation = {6}, .held_out = {0, 1, 2, 3}};
  const std::vector<v1::LeafEvidence> leaves = GatherEvidence(fit, data, parts);
  EXPECT_EQ(leaves[0].support(), 1);
  EXPECT_EQ(leaves[0].outcome().sample(), v1::SAMPLE_HELD_OUT);
  EXPECT_THAT(leaves[0].outcome().means(), ElementsAre(3));
  EXPECT_NEAR(leaves[0].outcome().intervals(0).lower(), -0.437435, 1e-5);
  EXPECT_NEAR(leaves[0].outcome().intervals(0).upper(), 6.437435, 1e-5);
  EXPECT_EQ(leaves[1].outcome().sample(), v1::SAMPLE_VALIDATION);
  EXPECT_TRUE(leaves[1].outcome().intervals().empty());
  EXPECT_EQ(leaves[2].outcome().sample(), v1::SAMPLE_TRAINING);
  EXPECT_THAT(leaves[2].typical_outputs(), ElementsAre(0.1));

  fit.estimation = {4, 5, 8};
  const v1::LeafEvidence honest = GatherEvidence(fit, data, parts)[2];
  EXPECT_EQ(honest.support(), 1);
  EXPECT_EQ(honest.outcome().sample(), v1::SAMPLE_ESTIMATION);
  EXPECT_THAT(honest.outcome().means(), ElementsAre(90));
}

TEST(Evidence, FlagsTheLeafOfAnEndCut) {
  std::vector<double> target(100);
  target[98] = target[99] = 1;
  const auto model =
      TrainOn(Line(target), kCart + std::string("max_leaves: 2 min_leaf_rows: 1 holdout: 0"))
          .value();
  ASSERT_EQ(model->evidence.size(), 2);
  EXPECT_FALSE(model->evidence[0].thin() || model->evidence[0].end_cut());
  EXPECT_TRUE(model->evidence[1].thin() && model->evidence[1].end_cut());
  EXPECT_THAT(model->report.warnings(),
              ElementsAre(HasSubstr("20 rows: 1 of 2 (R2)"), HasSubstr("end cut")));
}

TEST(Evidence, FidelityScoresTheRulesAgainstTheNetwork) {
  for (const int classes : {0, 3}) {
    Dataset data = MakeData(200, classes);
    const auto model = TrainOn(data, "holdout: 0 max_leaves: 4 network { epochs: 30 }").value();
    const Answers answers = Answer(model->predictor, data.table);
    ScoreMatrix typical = answers.outputs;
    for (size_t row = 0; row < data.RowCount(); ++row) {
      const std::span<const double> outputs = answers.outputs.Row(row);
      data.target[row] = classes == 0 ? outputs[0] : model->decision.Decide(outputs);
      std::ranges::copy(model->evidence[answers.leaves[row]].typical_outputs(),
                        typical.Row(row).begin());
    }
    const v1::Scores scores = ScoreOutputs(typical, {}, data, AllRows(data.RowCount()));
    EXPECT_NEAR(model->report.rule_fidelity(), classes == 0 ? scores.r2() : scores.accuracy(),
                1e-9);
    EXPECT_LT(model->report.rule_fidelity(), 1);
  }
}

TEST(EvidenceTest, AScorecardsEmptyRuleHasItsWeightedCurvesAndFloor) {
  const Dataset data{.schema = {.features = {{.name = "x"}}},
                     .table = {{{0, 1}}},
                     .target = {0, 1},
                     .weights = {1, 1}};
  Fit fit;
  Predictor& predictor = fit.predictor;
  predictor.tree.leaves[0].scores = {{.intercept = -1}};
  predictor.tree.SplitLeaf(0, {.threshold = 5});
  const Curve rising{.knots = {{0, 0}, {1, 2}}};
  predictor.shape = CardShape(Scorecard{.items = {{.curves = {rising}}}, .weights = {{1}, {3}}});
  predictor.floor = 0;
  const v1::LeafEvidence empty = GatherEvidence(fit, data, {.training = {0, 1}})[1];
  EXPECT_EQ(empty.support(), 0);
  EXPECT_EQ(empty.output_ranges(0).lower(), 0);
  EXPECT_EQ(empty.output_ranges(0).upper(), 5);
}

}  // namespace
}  // namespace nsnt
