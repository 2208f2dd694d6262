#include "core/network/examples.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace nsnt {

Examples::Examples(const Dataset& data, const Objective& objective,
                   const std::vector<Scale>& scales, Scale output)
    : Examples(objective, scales, output, 0,
               std::accumulate(data.weights.begin(), data.weights.end(), 0.0) /
                   static_cast<double>(data.RowCount())) {
  answers_ = 1;
  values_.reserve(data.RowCount() * Stride());
  for (size_t row = 0; row < data.RowCount(); ++row) {
    *AddRow(data.table.Row(row), data.weights[row]) = Standardize(data.target[row], output);
  }
}

Examples::Examples(const Objective& objective, std::vector<Scale> scales, Scale output,
                   size_t capacity, double mean_weight)
    : objective_(objective),
      scales_(std::move(scales)),
      output_(output),
      mean_weight_(mean_weight),
      features_(scales_.size()),
      outputs_(objective.ScoreCount()),
      answers_(outputs_) {
  values_.reserve(capacity * Stride());
}

void Examples::Append(const Table& table, RowSpan rows, std::span<const double> weights,
                      const ScoreMatrix& outputs) {
  for (size_t i = 0; i < rows.size(); ++i) {
    // Of two classes' probabilities, the kernels take only the second.
    std::ranges::transform(outputs.Row(i).last(answers_), AddRow(table.Row(rows[i]), weights[i]),
                           [this](double answer) { return Standardize(answer, output_); });
  }
}

float* Examples::AddRow(Table::RowView row, double weight) {
  values_.resize(values_.size() + Stride());
  float* const values = &values_[values_.size() - Stride()];
  for (size_t i = 0; i < features_; ++i) values[i] = Standardize(row[i], scales_[i]);
  values[Stride() - 1] = static_cast<float>(weight / mean_weight_);
  return values + features_;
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
