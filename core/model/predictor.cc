#include "core/model/predictor.h"

namespace nsnt {

ScoreMatrix Predictor::Scores(const Table& table) const {
  return Scores(table, AllRows(table.RowCount()));
}

ScoreMatrix Predictor::Scores(const Table& table, RowSpan rows) const {
  if (network) return network->Scores(table, rows);
  ScoreMatrix scores(rows.size(), tree.leaves.front().scores.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    const Table::RowView row = table.Row(rows[i]);
    const Leaf& leaf = tree.leaves[tree.FindLeaf(row)];
    for (size_t s = 0; s < scores.width; ++s) scores.Row(i)[s] = leaf.scores[s].Evaluate(row);
  }
  return scores;
}

}  // namespace nsnt
