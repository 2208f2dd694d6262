#include "core/model/predictor.h"

#include <algorithm>
#include <cmath>

namespace nsnt {
namespace {

void RaiseTo(double floor, ScoreMatrix& scores) {
  if (!std::isfinite(floor)) return;
  for (double& score : scores.values) score = std::max(floor, score);
}

}  // namespace

ScoreMatrix Predictor::Scores(const Table& table) const {
  return Scores(table, AllRows(table.RowCount()));
}

ScoreMatrix Predictor::Scores(const Table& table, RowSpan rows) const {
  if (!network) return LeavesAndScores(table, rows).scores;
  ScoreMatrix scores = network->Scores(table, rows);
  RaiseTo(floor, scores);
  return scores;
}

LeafAnswers Predictor::LeavesAndScores(const Table& table, RowSpan rows) const {
  if (network) return {.leaves = FindLeaves(tree, table, rows), .scores = Scores(table, rows)};
  LeafAnswers answers = EvaluateLeaves(tree, table, rows);
  if (card) card->AddCurves(table, rows, answers.leaves, answers.scores);
  RaiseTo(floor, answers.scores);
  return answers;
}

}  // namespace nsnt
