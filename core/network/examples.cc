#include "core/network/examples.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace nsnt {

Examples::Examples(const Dataset& data, const Objective& objective,
                   const std::vector<Scale>& scales, Scale output)
    : objective_(objective),
      features_(scales.size()),
      outputs_(objective.ScoreCount()),
      answers_(1) {
  SetCellsAndWeights(data.table, data.weights, scales);
  for (size_t row = 0; row < data.RowCount(); ++row) {
    *Answers(row) = Standardize(data.target[row], output);
  }
}

Examples::Examples(const Table& table, const std::vector<double>& weights,
                   const ScoreMatrix& outputs, const Objective& objective,
                   const std::vector<Scale>& scales, Scale output)
    : objective_(objective),
      features_(scales.size()),
      outputs_(objective.ScoreCount()),
      answers_(outputs_) {
  SetCellsAndWeights(table, weights, scales);
  for (size_t row = 0; row < weights.size(); ++row) {
    // Of two classes' probabilities, the kernels take only the second.
    std::ranges::transform(outputs.Row(row).last(answers_), Answers(row),
                           [output](double answer) { return Standardize(answer, output); });
  }
}

void Examples::SetCellsAndWeights(const Table& table, const std::vector<double>& weights,
                                  const std::vector<Scale>& scales) {
  const double mean_weight =
      std::accumulate(weights.begin(), weights.end(), 0.0) / static_cast<double>(weights.size());
  values_.resize(weights.size() * Stride());
  for (size_t row = 0; row < weights.size(); ++row) {
    float* values = &values_[row * Stride()];
    for (size_t i = 0; i < features_; ++i)
      values[i] = Standardize(table.columns[i][row], scales[i]);
    values[Stride() - 1] = static_cast<float>(weights[row] / mean_weight);
  }
}

void Examples::Load(RowSpan rows, float factor, Block* cells, Block* targets,
                    Block& weights) const {
  std::array<const float*, kBlockRows> values;
  for (size_t i = 0; i < kBlockRows; ++i) {
    values[i] = &values_[rows[std::min(i, rows.size() - 1)] * Stride()];
  }
  const auto gather = [&values](size_t place, Block& block) {
#pragma GCC unroll 8
    for (size_t i = 0; i < kBlockRows; ++i) block.rows[i] = values[i][place];
  };
  for (size_t feature = 0; feature < features_; ++feature) gather(feature, cells[feature]);
  if (answers_ == outputs_) {
    for (size_t output = 0; output < outputs_; ++output)
      gather(features_ + output, targets[output]);
  } else {
    std::fill_n(targets, outputs_, Block{});
    for (size_t i = 0; i < kBlockRows; ++i) {
      targets[static_cast<size_t>(values[i][features_])].rows[i] = 1;
    }
  }
  weights = {};
  for (size_t i = 0; i < rows.size(); ++i) weights.rows[i] = factor * values[i][Stride() - 1];
}

}  // namespace nsnt
