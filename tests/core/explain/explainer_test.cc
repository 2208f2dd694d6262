#include "core/explain/explainer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/explain/card.h"
#include "core/explain/rule_text.h"
#include "core/export/sql_rules.h"
#include "core/export/sql_writer.h"
#include "core/model/condition.h"
#include "core/model/contributions.h"
#include "core/model/network_contributions.h"
#include "core/model/predict.h"
#include "tests/core/explain/models.h"
#include "tests/support/random_model.h"

namespace nsnt {
namespace {

using testing::HasSubstr;

TEST(Rules, EveryRowMeetsTheRuleOfItsLeafAndNoOther) {
  for (int seed = 0; seed < 30; ++seed) {
    Random random(seed);
    // Few features, so that conditions have to merge.
    const Dataset data = RandomDataset({.rows = 40, .numeric = 2, .missing_share = 0.2}, random);
    const Tree tree = RandomTree(data, {.leaves = 24, .oblique = seed % 3 == 0}, random);
    const Table table = WithEdgeRows(data, tree);
    const std::vector<Path> paths = tree.Paths();
    for (int leaf = 0; leaf < tree.LeafCount(); ++leaf) {
      const std::vector<Condition> conditions = PathConditions(tree, paths[leaf]);
      for (size_t index = 0; index < table.RowCount(); index += 3) {
        const std::vector<double> row = RowOf(table, index);
        const bool meets = std::ranges::all_of(
            conditions, [&](const Condition& c) { return c.Accepts(c.Subject(row)); });
        ASSERT_EQ(meets, tree.FindLeaf(row) == leaf) << RuleText(data.schema, conditions);
      }
    }
  }
}

TEST(Rules, MergeBoundsAndSayWhereMissingValuesGo) {
  const auto model = LoanModel();
  const Explainer explainer(model, RulesToSql(model->schema));
  EXPECT_EQ(explainer.RuleAt(0).text(), "age < 30");
  EXPECT_EQ(explainer.RuleAt(1).text(), "30 <= age < 45");
  EXPECT_EQ(explainer.RuleAt(2).text(), "age >= 45 or missing");
  const std::string age = R"(CASE WHEN "age" GLOB '*[0-9]*' THEN CAST("age" AS REAL) END)";
  EXPECT_EQ(explainer.RuleAt(2).sql(), "(" + age + " >= 45 OR " + age + " IS NULL)");
  EXPECT_EQ(explainer.RuleAt(1).formula(),
            R"(prediction = 2 + 0.1*"net income" - 1.5*[region = north] )"
            R"((if missing: "net income" = 50), clamped to [0, 12])");
}

std::string SplitText(const Schema& schema, const Split& split) {
  return ConditionText(schema, SideCondition(split, /*right=*/true));
}

TEST(Rules, PrintEachKindOfSplit) {
  const Schema schema = LoanSchema();
  Split category{
      .kind = Split::Kind::kCategory, .feature = kRegion, .right_categories = {true, true, false}};
  EXPECT_EQ(SplitText(schema, category), R"(region in {east, "it's \"far\""})");
  EXPECT_EQ(SqlWriter(schema, SqlSyntax::Of(v1::SQL_DIALECT_SQLITE))
                .Predicate(std::vector{SideCondition(category, /*right=*/true)}),
            R"(NULLIF(LOWER(TRIM(CAST("region" AS TEXT))), '') IN ('east', 'it''s "far"'))");
  category.unseen_right = true;
  EXPECT_EQ(SplitText(schema, category), "region != north");
  EXPECT_EQ(SplitText(schema, {.feature = kSince, .threshold = 19723}), "since >= 2024-01-01");
  EXPECT_EQ(SplitText(schema, {.kind = Split::Kind::kMissing, .feature = kAge}), "age is missing");
  const Split oblique{.kind = Split::Kind::kOblique,
                      .threshold = 310,
                      .terms = {{.feature = kAge, .fill = 40, .coefficient = 0.4},
                                {.feature = kSince, .fill = 19723, .coefficient = -1.2}}};
  EXPECT_EQ(SplitText(schema, oblique),
            "0.4*age - 1.2*days(since) >= 310 (if missing: age = 40, since = 2024-01-01)");
}

TEST(Rules, OfAScorecardPrintItsCurvesPointsAndWeights) {
  EXPECT_EQ(
      RenderScorecard(*LoanCard()).value().text(),
      R"(curve("net income") = line through (0, -5), (100, 5), (101, 50), (102, 5), (102, 6))"
      "; missing: -1\n"
      R"(curve(region) = {north}: -2, {east, "it's \"far\""}: 0.5; unseen: 0.25; missing: 0)");
  EXPECT_EQ(Explainer(LoanCard()).RuleAt(1).formula(),
            R"(prediction = -4 + curves (weights: "net income" = 2), at least -10)");
}

TEST(Rules, NamesCannotPassForSyntax) {
  EXPECT_EQ(NameText("and"), R"("and")");
  EXPECT_EQ(NameText("30"), R"("30")");
  EXPECT_EQ(LabelText("missing"), R"("missing")");
  EXPECT_EQ(LabelText("a\n\x1b"), R"("a\u000a\u001b")");
}

TEST(Rules, AreFoundOnlyByTheirExactId) {
  const Explainer explainer(LoanModel());
  EXPECT_EQ(explainer.FindRule("R3").value(), 2);
  for (const char* id : {"", "R0", "R4", "R03", "3"}) {
    EXPECT_TRUE(absl::IsNotFound(explainer.FindRule(id).status())) << id;
  }
}

TEST(Explain, AgreesWithPredict) {
  for (const auto& [model, table] : Examples()) {
    const v1::Predictions predicted = Predict(*model, {.table = table}, true).predictions;
    for (const v1::Explanation& explanation : Explain(model, table)) {
      const int row = static_cast<int>(explanation.row());
      ASSERT_EQ(explanation.rule().id(), predicted.rule_ids(row));
      ASSERT_EQ(explanation.exact(), NetworkOf(model->predictor).layers.empty());
      if (model->schema.classes.empty()) {
        ASSERT_EQ(explanation.prediction().number_value(), predicted.prediction().numbers(row));
        continue;
      }
      ASSERT_EQ(explanation.prediction().string_value(), predicted.prediction().texts(row));
      ASSERT_EQ(explanation.probabilities(1).probability(),
                predicted.probabilities(1).numbers(row));
    }
  }
}

TEST(Contributions, AreRankedAndAddUpToTheScoreOfAnyClass) {
  for (const auto& [model, table] : Examples()) {
    for (int label = 0; label < std::max(1, model->schema.ClassCount()); ++label) {
      v1::ExplainOptions options;
      if (!model->schema.classes.empty()) options.set_explained_class(model->schema.classes[label]);
      for (const v1::Explanation& explanation : Explain(model, table, options)) {
        double sum = explanation.baseline() + explanation.clamp();
        double previous = HUGE_VAL;
        for (const v1::Contribution& contribution : explanation.contributions()) {
          sum += contribution.value();
          ASSERT_LE(std::abs(contribution.value()), previous);
          previous = std::abs(contribution.value());
        }
        ASSERT_NEAR(sum, explanation.score(), 1e-11);
        if (explanation.scale() != "log_odds") continue;
        ASSERT_NEAR(1 / (1 + std::exp(-explanation.score())),
                    explanation.probabilities(label).probability(), 1e-12);
      }
    }
  }
}

TEST(Contributions, OfATreeAreThePathAndTheTerms) {
  const v1::Explanation explanation = Explain(LoanModel(), TableOf({{31, 150, 0, 19500}}))[0];
  const double center = 2 + 0.1 * 40 - 1.5 * 0.5;
  const double baseline = (10 * 1 + 11 * center + 12 * 9) / 33;
  EXPECT_DOUBLE_EQ(explanation.baseline(), baseline);
  ASSERT_EQ(explanation.contributions_size(), 3);
  EXPECT_EQ(explanation.contributions(0).feature(), "net income");
  EXPECT_DOUBLE_EQ(explanation.contributions(0).value(), 0.1 * (150 - 40));
  EXPECT_EQ(explanation.contributions(1).input().string_value(), "east");
  EXPECT_DOUBLE_EQ(explanation.contributions(1).value(), 0.75);
  EXPECT_NEAR(explanation.contributions(2).value(), center - baseline, 1e-14);
  EXPECT_DOUBLE_EQ(explanation.clamp(), 12 - 17);
}

TEST(Contributions, OfAScorecardStartFromItsRulesSupportsAndEndAtItsFloor) {
  const v1::Explanation explanation = Explain(LoanCard(), TableOf({{40, 10, 2, 19500}}))[0];
  EXPECT_DOUBLE_EQ(explanation.baseline(), (10 * 10 - 11 * 4 + 12 * 1) / 33.0);
  EXPECT_DOUBLE_EQ(explanation.clamp(), -10 - (-4 - 8 - 2));
}

// By the definition: the mean gain from each feature, over every order of the features.
std::vector<double> ExactShapley(const Model& model, const Cells& reference, const Cells& row) {
  std::vector<std::vector<double>> blends(size_t{1} << row.size(), row);
  for (size_t set = 0; set < blends.size(); ++set) {
    for (size_t i = 0; i < row.size(); ++i) {
      if ((set >> i & 1) == 0) blends[set][i] = reference[i];
    }
  }
  const std::vector<double> scores = model.predictor.Scores(TableOf(blends)).values;
  const double orders = std::tgamma(row.size() + 1);
  std::vector<double> values(row.size());
  RowList order = AllRows(row.size());
  do {
    for (size_t set = 0; const RowIndex feature : order) {
      values[feature] += (scores[set | 1U << feature] - scores[set]) / orders;
      set |= 1U << feature;
    }
  } while (std::ranges::next_permutation(order).found);
  return values;
}

TEST(Contributions, OfANetworkAreNearTheExactShapleyValues) {
  const auto& [model, table] = *std::ranges::find_if(
      Examples(), [](const Example& example) { return !example.model->predictor.IsExact(); });
  const Explanations explanations = Explain(model, table);
  const std::vector<Cells> references = ReferenceRows(*model, model->predictor.tree.Paths());
  double error = 0;
  double size = 0;
  for (int row = 0; row < 10; ++row) {
    std::vector<double> exact(table.columns.size());
    for (const Cells& reference : references) {
      const std::vector<double> values = ExactShapley(*model, reference, RowOf(table, row));
      for (size_t i = 0; i < exact.size(); ++i) exact[i] += values[i] / references.size();
    }
    for (const v1::Contribution& contribution : explanations[row].contributions()) {
      const auto& features = model->schema.features;
      const auto index =
          std::ranges::find(features, contribution.feature(), &Feature::name) - features.begin();
      error += std::abs(contribution.value() - exact[index]);
      size += std::abs(exact[index]);
    }
  }
  EXPECT_LT(error, 0.02 * size);
}

TEST(Contributions, OfANetworkStartFromEveryRuleAndCategory) {
  const std::shared_ptr<Model> model = LoanModel();
  std::array<int, 3> by_rule = {};
  std::array<int, 3> by_region = {};
  for (const Cells& row : ReferenceRows(*model, model->predictor.tree.Paths())) {
    ++by_rule.at(model->predictor.tree.FindLeaf(row));
    ++by_region.at(static_cast<size_t>(row[kRegion]));
  }
  EXPECT_THAT(by_rule, testing::ElementsAre(5, 5, 6));  // Supports of 10, 11 and 12.
  EXPECT_THAT(by_region, testing::ElementsAre(8, 4, 4));
}

TEST(Explain, DoesNotDependOnBatchMates) {
  for (const auto& [model, table] : Examples()) {
    v1::Explanation alone = Explain(model, TableOf({RowOf(table, 37)}))[0];
    alone.set_row(37);
    for (v1::RowNote& note : *alone.mutable_warnings()) note.set_row(37);
    EXPECT_EQ(alone.DebugString(), Explain(model, table)[37].DebugString());
  }
}

TEST(Explain, GivesTheDistanceToEachBoundNearestFirst) {
  const Explanations explanations =
      Explain(LoanModel(), TableOf({{43, 50, 0, 19500}, {kMissing, 50, 0, 19500}}));
  const auto& boundaries = explanations[0].boundaries();
  ASSERT_EQ(boundaries.size(), 2);
  EXPECT_EQ(boundaries[0].text(), "age < 45");
  EXPECT_EQ(boundaries[0].distance(), 2);
  EXPECT_EQ(boundaries[0].scaled_distance(), 0.2);
  EXPECT_EQ(boundaries[1].text(), "age >= 30");
  EXPECT_TRUE(explanations[1].boundaries().empty());
}

TEST(Explain, WarnsOfAValueOutOfRangeAThinLeafAndAnEndCut) {
  const std::shared_ptr<Model> model = LoanModel();
  model->evidence[2].set_thin(true);
  model->evidence[2].set_end_cut(true);
  const Explanations explanations =
      Explain(model, TableOf({{18, 200, 0, 19000}, {81, 5, 0, 19500}}));
  EXPECT_TRUE(explanations[0].warnings().empty());
  const auto& warnings = explanations[1].warnings();
  ASSERT_EQ(warnings.size(), 3);
  EXPECT_EQ(warnings[0].column(), "age");
  EXPECT_EQ(warnings[0].message(), "age is 81, outside the range seen in training, 18 to 80");
  EXPECT_THAT(warnings[1].message(), HasSubstr("only 12 training rows"));
  EXPECT_THAT(warnings[2].message(), HasSubstr("end cut"));
}

TEST(Explain, NamesTheConditionsThatARowMeetsByAGap) {
  const Explanations explanations =
      Explain(LoanModel(), TableOf({{50, kMissing, 0, 19500}, {kMissing, 50, 0, 19500}}));
  EXPECT_THAT(explanations[0].met_as_missing(), testing::IsEmpty());
  EXPECT_THAT(explanations[1].met_as_missing(), testing::ElementsAre("age"));
}

TEST(Explain, LeavesOutThePartsNotAskedFor) {
  v1::ExplainOptions options;
  options.add_parts(v1::EXPLANATION_PART_RULE);
  const v1::Explanation explanation =
      Explain(LoanModel(), TableOf({{31, 5, 0, 19500}}), options)[0];
  EXPECT_EQ(explanation.rule().support(), 11);
  EXPECT_FALSE(explanation.has_baseline() || explanation.rule().has_evidence());
  EXPECT_TRUE(explanation.boundaries().empty() && explanation.rule().conditions().empty());
}

TEST(Explain, GivesABadRowOnlyItsErrorCountingFromTheStreamsStart) {
  Batch batch{.table = TableOf({{31, 5, 0, 19500}, std::vector(4, kMissing)}), .first_row = 100};
  batch.errors.emplace_back().set_row(101);
  const Explanations explanations = Explainer(LoanModel()).Explain(batch, {}, {}).value();
  EXPECT_TRUE(explanations[0].has_prediction());
  EXPECT_EQ(explanations[1].row(), 101);
  EXPECT_TRUE(explanations[1].has_error());
  EXPECT_FALSE(explanations[1].has_prediction() || explanations[1].has_rule());
}

TEST(Explain, StopsWhenCancelled) {
  int polls = 0;
  const Job job{.cancelled = [&] { return ++polls > 3; }};
  const auto& [model, table] = Examples().front();
  EXPECT_TRUE(absl::IsCancelled(Explainer(model).Explain({.table = table}, {}, job).status()));
  EXPECT_LT(polls, 10);
}

}  // namespace
}  // namespace nsnt
