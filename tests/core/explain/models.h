// Models of every shape for the tests of explanations.
#ifndef NSNT_TESTS_CORE_EXPLAIN_MODELS_H_
#define NSNT_TESTS_CORE_EXPLAIN_MODELS_H_

#include <memory>
#include <utility>
#include <vector>

#include "core/explain/explainer.h"
#include "core/train/train.h"
#include "tests/support/random_data.h"
#include "tests/support/random_model.h"

namespace nsnt {

inline std::shared_ptr<Model> TreeModel(const Schema& schema, Tree tree,
                                        const Objective& objective = {}) {
  auto model = std::make_shared<Model>();
  model->schema = schema;
  model->evidence.resize(tree.leaves.size());
  for (int leaf = 0; leaf < tree.LeafCount(); ++leaf) {
    model->evidence[leaf].set_support(10 + leaf);
    model->evidence[leaf].mutable_mean_scores()->Resize(objective.ScoreCount(), 0);
  }
  model->predictor = {.tree = std::move(tree), .objective = objective};
  return model;
}

struct Example {
  std::shared_ptr<const Model> model;
  Table table;
};

// Random trees with every kind of split and leaf, for a number and for two and three classes; then
// a trained network, a trained CART, random scorecards and a network with lookups for each of those
// targets.
inline const std::vector<Example>& Examples() {
  static const std::vector<Example> examples = [] {
    std::vector<Example> made;
    for (int seed = 0; seed < 12; ++seed) {
      Random random(seed);
      const int classes = seed % 3 == 0 ? 0 : seed % 3 + 1;
      const Dataset data = RandomDataset({.rows = 60, .classes = classes}, random);
      const Objective objective = ChooseObjective(data.schema);
      const RandomTreeOptions shape{.leaves = 12,
                                    .scores = objective.ScoreCount(),
                                    .oblique = seed / 3 % 2 == 1,
                                    .formulas = seed >= 6};
      const Tree tree = RandomTree(data, shape, random);
      made.push_back({TreeModel(data.schema, tree, objective), WithEdgeRows(data, tree)});
    }
    for (const int classes : {0, 2, 3}) {
      Random random(classes);
      const Dataset data = RandomDataset({.rows = 120, .classes = classes}, random);
      for (const v1::ModelKind kind : {v1::MODEL_KIND_NEURAL_TREE, v1::MODEL_KIND_CART}) {
        v1::TrainOptions options;
        options.set_target("y");
        options.set_kind(kind);
        options.set_max_leaves(6);
        if (kind == v1::MODEL_KIND_NEURAL_TREE) options.mutable_network()->set_epochs(40);
        const TrainingTable table{.data = data, .training_rows = data.RowCount()};
        made.push_back({Train(table, options, {}, {}).value(), data.table});
      }
      for (const Model& model : {RandomScorecard(data, 1, random), RandomScorecard(data, 8, random),
                                 RandomLookupNetwork(data, random)}) {
        made.push_back({std::make_shared<Model>(model), WithEdgeRows(data, model.predictor)});
      }
    }
    return made;
  }();
  return examples;
}

inline Explanations Explain(std::shared_ptr<const Model> model, const Table& table,
                            const v1::ExplainOptions& options = {}) {
  return Explainer(std::move(model)).Explain({.table = table}, options, {}).value();
}

inline Table TableOf(const std::vector<std::vector<double>>& rows) {
  Table table{.columns = std::vector<std::vector<double>>(rows.front().size())};
  for (const std::vector<double>& row : rows) table.AppendRow(row);
  return table;
}

inline std::vector<double> RowOf(const Table& table, size_t row) {
  std::vector<double> cells;
  cells.reserve(table.columns.size());
  for (const std::vector<double>& column : table.columns) cells.push_back(column[row]);
  return cells;
}

enum LoanFeature { kAge, kIncome, kRegion, kSince };

inline Schema LoanSchema() {
  return {.features = {{.name = "age",
                        .min = 18,
                        .max = 80,
                        .typical = 40,
                        .spread = 10,
                        .whole_numbers = true},
                       {.name = "net income", .min = 0, .max = 200, .typical = 50, .spread = 20},
                       {.name = "region",
                        .type = FeatureType::kCategorical,
                        .categories = {"east", "it's \"far\"", "north"}},
                       {.name = "since",
                        .type = FeatureType::kDate,
                        .min = 19000,
                        .max = 20000,
                        .typical = 19500,
                        .spread = 300,
                        .whole_numbers = true}},
          .target = "limit"};
}

// R1: age < 30, 1. R2: 30 <= age < 45, a formula. R3: age >= 45 or missing, 9.
inline Tree LoanTree() {
  const Formula formula{.intercept = 2,
                        .terms = {{.feature = kIncome, .fill = 50, .coefficient = 0.1, .mean = 40},
                                  {.kind = Term::Kind::kCategory,
                                   .feature = kRegion,
                                   .category = 2,
                                   .coefficient = -1.5,
                                   .mean = 0.5}},
                        .lower = 0,
                        .upper = 12};
  return {.splits = {{.feature = kAge, .threshold = 30, .missing_right = true},
                     {.feature = kAge, .threshold = 45, .missing_right = true}},
          .children = {{LeafNode(0), 1}, {LeafNode(1), LeafNode(2)}},
          .leaves = {{{{.intercept = 1}}}, {{formula}}, {{{.intercept = 9}}}}};
}

inline std::shared_ptr<Model> LoanModel() { return TreeModel(LoanSchema(), LoanTree()); }

// R1: age < 30, 10 points. R2: otherwise, -4 points in the north with income counted twice, and R3:
// 1 point elsewhere. Their supports are 10, 11 and 12. Income's curve has a narrow peak at 101.
inline std::shared_ptr<Model> LoanCard() {
  const Tree tree{.splits = {{.feature = kAge, .threshold = 30},
                             {.kind = Split::Kind::kCategory,
                              .feature = kRegion,
                              .unseen_right = true,
                              .right_categories = {true, true, false}}},
                  .children = {{LeafNode(0), 1}, {LeafNode(1), LeafNode(2)}},
                  .leaves = {{{{.intercept = 10}}}, {{{.intercept = -4}}}, {{{.intercept = 1}}}}};
  const Curve income{.knots = {{0, -5}, {100, 5}, {101, 50}, {102, 5}, {102, 6}},
                     .missing_points = -1};
  const Curve region{.category_points = {0.5, 0.5, -2}, .unseen_points = 0.25};
  const std::shared_ptr<Model> model = TreeModel(LoanSchema(), tree);
  model->predictor.shape = CardShape(Scorecard{.items = {{kIncome, {income}}, {kRegion, {region}}},
                                               .weights = {{1, 1}, {2, 1}, {1, 1}}});
  model->predictor.floor = -10;
  return model;
}

}  // namespace nsnt

#endif  // NSNT_TESTS_CORE_EXPLAIN_MODELS_H_
