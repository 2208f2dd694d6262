#include "core/model/variants.h"

#include <algorithm>

namespace nsnt {

ScoreMatrix ScoreVariants(const Predictor& predictor, const Cells& row,
                          std::span<const Edit> edits) {
  constexpr size_t kBatchRows = 256;  // Bounds the memory that a wide table takes.
  ScoreMatrix all;
  Table table{.columns = std::vector<std::vector<double>>(row.size())};
  for (size_t first = 0; first < edits.size(); first += kBatchRows) {
    const auto batch = edits.subspan(first, std::min(kBatchRows, edits.size() - first));
    for (size_t feature = 0; feature < row.size(); ++feature) {
      table.columns[feature].assign(batch.size(), row[feature]);
    }
    for (size_t i = 0; i < batch.size(); ++i) table.columns[batch[i].feature][i] = batch[i].cell;
    const ScoreMatrix scores = predictor.Scores(table);
    all.width = scores.width;
    all.values.insert(all.values.end(), scores.values.begin(), scores.values.end());
  }
  return all;
}

Table OneRowTable(const Cells& row) {
  Table table{.columns = std::vector<std::vector<double>>(row.size())};
  table.AppendRow(row);
  return table;
}

}  // namespace nsnt
