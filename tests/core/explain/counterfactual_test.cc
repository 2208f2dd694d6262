#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "core/model/domain.h"
#include "core/model/predict.h"
#include "tests/core/explain/models.h"

namespace nsnt {
namespace {

v1::ExplainOptions Options(const std::string& counterfactual) {
  v1::ExplainOptions options;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(counterfactual,
                                                            options.mutable_counterfactual()));
  return options;
}

v1::Counterfactual ForLoan(const std::vector<double>& row, const std::string& counterfactual) {
  return Explain(LoanModel(), TableOf({row}), Options(counterfactual))[0].counterfactual();
}

Table FirstRows(Table table, size_t count) {
  for (std::vector<double>& column : table.columns) column.resize(count);
  return table;
}

// Applies the changes as a caller would, from the reply alone.
std::vector<double> Changed(const Schema& schema, std::vector<double> row,
                            const v1::Counterfactual& counterfactual) {
  for (const v1::FeatureChange& change : counterfactual.changes()) {
    const auto feature = std::ranges::find(schema.features, change.feature(), &Feature::name);
    const auto category = std::ranges::find(feature->categories, change.new_value().string_value());
    row[feature - schema.features.begin()] = feature->IsCategorical()
                                                 ? category - feature->categories.begin()
                                                 : change.new_value().number_value();
  }
  return row;
}

bool Reaches(const Model& model, std::span<const double> outputs) {
  if (model.schema.classes.empty()) return 0.5 <= outputs[0] && outputs[0] <= 1.5;
  return model.decision.Decide(outputs) == 0;
}

std::string GoalOf(const Model& model) {
  return model.schema.classes.empty() ? "at_least: 0.5 at_most: 1.5" : "target_class: 'class0'";
}

TEST(Counterfactual, ReachesItsTargetWithinItsConstraints) {
  const std::string constraints = R"(
      constraints { feature: 'x0' direction: DIRECTION_DECREASE }
      constraints { feature: 'x1' min { number_value: -7.5 } max { number_value: 6.5 } }
      constraints { feature: 'x2' fixed: true }
      constraints { feature: 'c1' categories: ['level1', 'level3'] })";
  int changed = 0;
  for (const auto& [model, table] : Examples()) {
    const Table rows = FirstRows(table, 30);
    for (const v1::Explanation& explanation :
         Explain(model, rows, Options(GoalOf(*model) + constraints))) {
      const v1::Counterfactual& found = explanation.counterfactual();
      if (!found.found()) continue;
      changed += found.changes_size() > 0;
      const std::vector<double> before = RowOf(rows, explanation.row());
      const std::vector<double> after = Changed(model->schema, before, found);
      const Answers answers = Answer(model->predictor, TableOf({after}));
      ASSERT_TRUE(Reaches(*model, answers.outputs.Row(0))) << found.text();
      ASSERT_EQ(found.rule_id(), RuleId(answers.leaves[0]));
      const auto same = [&](int i) {
        return before[i] == after[i] || (IsMissing(before[i]) && IsMissing(after[i]));
      };
      const Feature& free = model->schema.features[3];
      ASSERT_TRUE(same(0) || after[0] < before[0]) << found.text();
      ASSERT_TRUE(same(1) || (after[1] == std::round(after[1]) && -7 <= after[1] && after[1] <= 6));
      ASSERT_TRUE(same(2));
      ASSERT_TRUE(same(3) || (free.min <= after[3] && after[3] <= free.max));
      ASSERT_TRUE(same(5) || after[5] == 1 || after[5] == 3);
    }
  }
  EXPECT_GT(changed, 200);
}

// The cost of the best change to x1, which is whole, c0 and c1, by trying them all.
double LeastCost(const Model& model, const std::vector<double>& row) {
  const Feature& whole = model.schema.features[1];
  std::vector<std::vector<double>> rows;
  std::vector<double> costs;
  for (int x1 = static_cast<int>(whole.min); x1 <= whole.max; ++x1) {
    for (int levels = 0; levels < 12; ++levels) {
      std::vector<double>& other = rows.emplace_back(row);
      other[1] = x1;
      other[4] = levels % 3;
      other[5] = levels % 4;
      costs.push_back(std::abs(x1 - row[1]) / whole.spread + (other[4] != row[4]) +
                      (other[5] != row[5]));
    }
  }
  const ScoreMatrix outputs = Answer(model.predictor, TableOf(rows)).outputs;
  double least = HUGE_VAL;
  for (size_t i = 0; i < costs.size(); ++i) {
    if (Reaches(model, outputs.Row(i))) least = std::min(least, costs[i]);
  }
  return least;
}

TEST(Counterfactual, IsTheSmallestForPlainTreesAndNearlyAlwaysForTheRest) {
  const std::string fixed = R"(
      constraints [{ feature: 'x0' fixed: true }, { feature: 'x2' fixed: true },
                   { feature: 'x3' fixed: true }])";
  int possible = 0;
  int smallest = 0;
  for (const auto& [model, table] : Examples()) {
    const Tree& tree = model->predictor.tree;
    const bool plain = model->predictor.IsConstantIn(0) &&
                       std::ranges::count(tree.splits, Split::Kind::kOblique, &Split::kind) == 0;
    const Table rows = FirstRows(table, 40);
    for (const v1::Explanation& explanation :
         Explain(model, rows, Options(GoalOf(*model) + fixed))) {
      const std::vector<double> row = RowOf(rows, explanation.row());
      if (IsMissing(row[1] + row[4] + row[5])) continue;
      const double least = LeastCost(*model, row);
      const v1::Counterfactual& found = explanation.counterfactual();
      ASSERT_TRUE(!found.found() || found.distance() > least - 1e-9);
      if (least == 0 || least == HUGE_VAL) continue;
      const bool best = found.found() && found.distance() < least + 1e-9;
      ASSERT_TRUE(best || !plain) << found.text();
      ++possible;
      smallest += best;
    }
  }
  RecordProperty("smallest", std::to_string(smallest) + " of " + std::to_string(possible));
  EXPECT_GT(possible, 100);
  EXPECT_GE(smallest, 0.95 * possible);
}

TEST(Counterfactual, TakesTheCheaperOfAFormulaAndAnotherLeaf) {
  EXPECT_EQ(ForLoan({33, 50, 0, 19500}, "at_least: 8").text(),
            R"(the prediction would be 8 if "net income" were 60 (now 50))");
  EXPECT_EQ(ForLoan({43, 50, 0, 19500}, "at_least: 8").text(),
            "the prediction would be 9 if age were 45 (now 43)");
  EXPECT_EQ(ForLoan({31, 50, 0, 19500}, "at_most: 1").text(),
            "the prediction would be 1 if age were 29 (now 31)");
}

TEST(Counterfactual, ClimbsOutOfAClamp) {
  const v1::Counterfactual found =
      ForLoan({35, 190, 0, 19500}, "at_most: 11 constraints { feature: 'age' fixed: true }");
  ASSERT_EQ(found.changes_size(), 1);
  EXPECT_EQ(found.changes(0).new_value().number_value(), 90);
}

TEST(Counterfactual, MovesAlongAScorecardsCurves) {
  const auto find = [](const std::string& goal) {
    const std::string fixed =
        " constraints [{feature: 'age' fixed: true}, {feature: 'region' fixed: true}]";
    return Explain(LoanCard(), TableOf({{40, 10, 2, 19500}}), Options(goal + fixed))[0]
        .counterfactual()
        .text();
  };
  EXPECT_EQ(find("at_least: -6"), R"(the prediction would be -6 if "net income" were 50 (now 10))");
  EXPECT_EQ(find("at_least: 94"),
            R"(the prediction would be 94 if "net income" were 101 (now 10))");
}

TEST(Counterfactual, FindsTheOneCategoryOfThousandsThatReachesTheGoal) {
  constexpr int kCount = 5000;
  constexpr int kBest = 1234;
  Schema schema{.features = {{.name = "shop", .type = FeatureType::kCategorical}}};
  Curve curve;
  for (int i = 0; i < kCount; ++i) {
    schema.features[0].categories.push_back(std::to_string(i));
    curve.category_points.push_back(i == kBest ? 9 : i % 7);
  }
  const auto card = TreeModel(schema, {.leaves = {{{Formula{}}}}});
  card->predictor.shape = CardShape(Scorecard{.items = {{0, {curve}}}, .weights = {{1}}});
  const auto network = TreeModel(schema, {});
  const Input lookup{.kind = Input::Kind::kLookup,
                     .values = {curve.category_points.begin(), curve.category_points.end()}};
  network->predictor.shape = NetworkShape(NetworkSpec{
      .scales = {Scale{}}, .inputs = {lookup}, .layers = {{.units = {{.connections = {{0, 1}}}}}}});
  const Term term{.kind = Term::Kind::kCategory, .category = kBest, .coefficient = 9};
  const auto tree = TreeModel(schema, {.leaves = {{{{.terms = {term}}}}}});
  for (const auto& model : {card, network, tree}) {
    EXPECT_EQ(Explain(model, TableOf({{0}}), Options("at_least: 8"))[0].counterfactual().text(),
              "the prediction would be 9 if shop were 1234 (now 0)");
  }
  const Feature& shop = schema.features[0];
  EXPECT_EQ(Domain(shop, TrainingRange(shop), 0).Around(0).size(), kMostTriedCategories);
}

TEST(Counterfactual, SaysWhenNoneIsFoundOrNeeded) {
  const v1::Counterfactual none = ForLoan({35, 50, 0, 19500}, "at_least: 12.5");
  EXPECT_FALSE(none.found());
  EXPECT_THAT(none.text(), testing::StartsWith("none found"));
  const v1::Counterfactual needless = ForLoan({35, 50, 0, 19500}, "at_least: 1");
  EXPECT_TRUE(needless.found() && needless.changes().empty());
}

TEST(Counterfactual, TakesAndGivesDatesAsText) {
  Tree tree = LoanTree();
  tree.splits[0] = {.feature = kSince, .threshold = 19722.5};
  const auto explanations =
      Explain(TreeModel(LoanSchema(), tree), TableOf({{50, 50, 0, 19500}}),
              Options("at_least: 9 constraints { feature: 'since' min { string_value: "
                      "'2024-03-01' } }"));
  EXPECT_EQ(explanations[0].counterfactual().changes(0).new_value().string_value(), "2024-03-01");
}

TEST(Counterfactual, RefusesOptionsThatDoNotFitTheModel) {
  const Explainer explainer(LoanModel());
  const std::string goal = "at_least: 1 constraints ";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "needs options.counterfactual.at_least or"},
      {"target_class: 'yes'", "predicts a number"},
      {"at_least: 2 at_most: 1", "no more than"},
      {"at_least: nan", "finite"},
      {goal + "{ feature: 'agee' }", "use one of: age, net income"},
      {goal + "[{ feature: 'age' }, { feature: 'age' }]", "twice"},
      {goal + "{ feature: 'age' min { number_value: 5 } max { number_value: 4 } }", "above"},
      {goal + "{ feature: 'age' min { string_value: 'old' } }", "finite numbers"},
      {goal + "{ feature: 'age' categories: 'east' }", "not categorical"},
      {goal + "{ feature: 'region' direction: DIRECTION_INCREASE }", "holds categories"},
      {goal + "{ feature: 'region' categories: 'south' }", "\"south\" is unknown"},
      {goal + "{ feature: 'since' min { string_value: '01/02/2024' } }", "2024-01-31"},
  };
  for (const auto& [options, message] : cases) {
    const absl::Status status = explainer.CheckOptions(Options(options));
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << options;
    EXPECT_THAT(std::string(status.message()), testing::HasSubstr(message));
  }
}

}  // namespace
}  // namespace nsnt
