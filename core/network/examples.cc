#include "core/network/examples.h"

#include <algorithm>
#include <numeric>

namespace nsnt {

Examples::Examples(const Dataset& data, const std::vector<Scale>& scales, Scale output)
    : link_(SmoothLink(data.schema.ClassCount())),
      features_(scales.size()),
      outputs_(ScoreCount(link_, data.schema.ClassCount())),
      answers_(1) {
  SetCellsAndWeights(data.table, data.weights, scales);
  for (size_t row = 0; row < data.RowCount(); ++row) {
    *Answers(row) = Standardize(data.target[row], output);
  }
}

Examples::Examples(const Table& table, const std::vector<double>& weights,
                   const ScoreMatrix& scores, Link link, const std::vector<Scale>& scales,
                   Scale output)
    : link_(link), features_(scales.size()), outputs_(scores.width), answers_(scores.width) {
  SetCellsAndWeights(table, weights, scales);
  // Of two classes' probabilities, the kernels take only the second.
  const size_t skipped = link == Link::kLogistic ? 1 : 0;
  std::vector<double> linked(skipped + answers_);
  for (size_t row = 0; row < weights.size(); ++row) {
    ApplyLink(link, scores.Row(row), linked);
    for (size_t i = 0; i < answers_; ++i)
      Answers(row)[i] = Standardize(linked[skipped + i], output);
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
  const bool labelled = answers_ != outputs_;
  if (labelled) std::fill_n(targets, outputs_, Block{});
  weights = {};
  const size_t stride = Stride();
  for (const RowIndex row : rows) {
    __builtin_prefetch(&values_[row * stride]);
    __builtin_prefetch(&values_[row * stride + stride - 1]);
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    const float* values = &values_[rows[i] * stride];
    for (size_t feature = 0; feature < features_; ++feature) cells[feature].rows[i] = *values++;
    if (labelled) {
      targets[static_cast<size_t>(*values++)].rows[i] = 1;
    } else {
      for (size_t output = 0; output < outputs_; ++output) targets[output].rows[i] = *values++;
    }
    weights.rows[i] = factor * *values;
  }
}

}  // namespace nsnt
