#ifndef NSNT_CORE_OBJECTIVE_SCORE_MATRIX_H_
#define NSNT_CORE_OBJECTIVE_SCORE_MATRIX_H_

#include <cstddef>
#include <span>
#include <vector>

namespace nsnt {

// Scores, or outputs, of many rows: `width` numbers a row, row after row.
struct ScoreMatrix {
  ScoreMatrix() = default;
  ScoreMatrix(size_t rows, size_t columns) : width(columns), values(rows * columns) {}

  size_t width = 1;
  std::vector<double> values;

  size_t RowCount() const { return values.size() / width; }
  std::span<double> Row(size_t row) { return {values.data() + row * width, width}; }
  std::span<const double> Row(size_t row) const { return {values.data() + row * width, width}; }
};

}  // namespace nsnt

#endif  // NSNT_CORE_OBJECTIVE_SCORE_MATRIX_H_
