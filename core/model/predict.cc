#include "core/model/predict.h"

#include <string>
#include <utility>

#include "core/tree/router.h"

namespace nsnt {
namespace {

void AddNumbers(const Answers& answers, size_t output, v1::Column& column) {
  const auto rows = static_cast<int>(answers.leaves.size());
  column.mutable_numbers()->Reserve(rows);
  double* const numbers = column.mutable_numbers()->AddNAlreadyReserved(rows);
  for (int row = 0; row < rows; ++row) {
    numbers[row] = answers.leaves[row] == kNoLeaf ? kMissing : answers.outputs.Row(row)[output];
  }
}

void AddClasses(const Model& model, const Answers& answers, v1::Predictions& predictions) {
  const std::vector<std::string>& classes = model.schema.classes;
  auto& labels = *predictions.mutable_prediction()->mutable_texts();
  labels.Reserve(static_cast<int>(answers.leaves.size()));
  for (size_t row = 0; row < answers.leaves.size(); ++row) {
    std::string& label = *labels.Add();
    if (answers.leaves[row] == kNoLeaf) continue;
    label = classes[model.decision.Decide(answers.outputs.Row(row))];
  }
  for (size_t label = 0; label < classes.size(); ++label) {
    v1::Column& column = *predictions.add_probabilities();
    column.set_name(classes[label]);
    AddNumbers(answers, label, column);
  }
}

}  // namespace

Answers Answer(const Predictor& predictor, const Table& table) {
  return Answer(predictor, table, AllRows(table.RowCount()));
}

Answers Answer(const Predictor& predictor, const Table& table, RowSpan rows) {
  auto [leaves, scores] = predictor.LeavesAndScores(table, rows);
  ScoreMatrix outputs = predictor.objective.ToOutputs(scores);
  return {std::move(leaves), std::move(scores), std::move(outputs)};
}

PredictedBatch Predict(const Model& model, const Batch& batch, bool with_rule_ids) {
  Answers answers = Answer(model.predictor, batch.table);
  for (const v1::RowNote& error : batch.errors) {
    answers.leaves[error.row() - batch.first_row] = kNoLeaf;
  }
  PredictedBatch result;
  v1::Predictions& predictions = result.predictions;
  predictions.mutable_prediction()->set_name(kPredictionName);
  if (!model.predictor.objective.PredictsClass()) {
    AddNumbers(answers, 0, *predictions.mutable_prediction());
  } else {
    AddClasses(model, answers, predictions);
  }
  if (with_rule_ids) {
    for (const int leaf : answers.leaves) {
      predictions.add_rule_ids(leaf == kNoLeaf ? std::string() : RuleId(leaf));
    }
  }
  predictions.mutable_kept()->Add(batch.kept.begin(), batch.kept.end());
  predictions.mutable_warnings()->Add(batch.warnings.begin(), batch.warnings.end());
  predictions.mutable_errors()->Add(batch.errors.begin(), batch.errors.end());
  result.leaves = std::move(answers.leaves);
  return result;
}

}  // namespace nsnt
