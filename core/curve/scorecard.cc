#include "core/curve/scorecard.h"

#include <cstddef>

namespace nsnt {

void Scorecard::AddCurves(const Table& table, RowSpan rows, std::span<const int> rules,
                          ScoreMatrix& scores) const {
  for (size_t item = 0; item < items.size(); ++item) {
    const std::vector<double>& cells = table.columns[items[item].feature];
    for (size_t score = 0; score < scores.width; ++score) {
      const Curve& curve = items[item].curves[score];
      for (size_t i = 0; i < rows.size(); ++i) {
        scores.Row(i)[score] += weights[rules[i]][item] * curve.At(cells[rows[i]]);
      }
    }
  }
}

}  // namespace nsnt
