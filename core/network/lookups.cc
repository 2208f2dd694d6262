#include "core/network/lookups.h"

#include <algorithm>
#include <cmath>

namespace nsnt {

LookupTrainer::LookupTrainer(const NetworkSpec& spec, const FlatNetwork& network) {
  // Keeps the first steps of an entry in proportion to its gradient, however small that is.
  constexpr float kFirstSquares = 0.01F;
  for (size_t signal = 0; signal < spec.inputs.size(); ++signal) {
    const Input& input = spec.inputs[signal];
    if (input.kind != Input::Kind::kLookup) continue;
    const size_t parameter = std::ranges::find(network.sources, signal) - network.sources.begin();
    const size_t unit =
        std::ranges::upper_bound(network.starts, parameter) - network.starts.begin() - 1;
    lookups_.push_back(
        {signal, network.CellSignal(input.feature), unit, parameter, values_.size()});
    values_.insert(values_.end(), input.values.begin(), input.values.end());
  }
  squares_.assign(values_.size(), kFirstSquares);
}

void LookupTrainer::Read(Block* signals) const {
  for (const Lookup& lookup : lookups_) {
    const float* values = &values_[lookup.first_value];
    for (size_t row = 0; row < kBlockRows; ++row) {
      const float cell = signals[lookup.cell].rows[row];
      signals[lookup.signal].rows[row] = cell >= 0 ? values[static_cast<int>(cell)] : 0;
    }
  }
}

void LookupTrainer::Learn(const Block* signals, const Block* deltas,
                          std::span<const float> parameters, float batch_rows, float rate) {
  for (const Lookup& lookup : lookups_) {
    const float factor = batch_rows * parameters[lookup.parameter];
    for (size_t row = 0; row < kBlockRows; ++row) {
      const float cell = signals[lookup.cell].rows[row];
      if (!(cell >= 0)) continue;
      const size_t entry = lookup.first_value + static_cast<int>(cell);
      const float gradient = factor * deltas[lookup.unit].rows[row];
      values_[entry] -= rate * gradient / std::sqrt(squares_[entry] += gradient * gradient);
    }
  }
}

NetworkSpec LookupTrainer::WithValues(NetworkSpec spec, std::span<const float> values) {
  for (Input& input : spec.inputs) {
    std::copy_n(values.begin(), input.values.size(), input.values.begin());
    values = values.subspan(input.values.size());
  }
  return spec;
}

}  // namespace nsnt
