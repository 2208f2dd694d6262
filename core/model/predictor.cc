#include "core/model/predictor.h"

#include "core/tree/router.h"

namespace nsnt {

ScoreMatrix Predictor::Scores(const Table& table) const {
  return Scores(table, AllRows(table.RowCount()));
}

ScoreMatrix Predictor::Scores(const Table& table, RowSpan rows) const {
  return network ? network->Scores(table, rows) : EvaluateLeaves(tree, table, rows).scores;
}

}  // namespace nsnt
