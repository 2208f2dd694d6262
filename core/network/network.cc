#include "core/network/network.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/network/flat_network.h"
#include "core/network/kernels.h"

namespace nsnt {

Network::Network(NetworkSpec spec)
    : spec_(std::move(spec)), flat_(std::make_unique<FlatNetwork>(spec_)) {}

Network::~Network() = default;

ScoreMatrix Network::Scores(const Table& table, RowSpan rows) const {
  thread_local std::vector<Block> signals;  // Spares a one-row call the allocation.
  if (signals.size() < flat_->SignalCount()) signals.resize(flat_->SignalCount());

  ScoreMatrix scores(rows.size(), flat_->OutputCount());
  for (size_t first = 0; first < rows.size(); first += kBlockRows) {
    const RowSpan block = rows.subspan(first, std::min(kBlockRows, rows.size() - first));
    for (size_t feature = 0; feature < spec_.scales.size(); ++feature) {
      const double* column = table.columns[feature].data();
      const Scale scale = spec_.scales[feature];
      float* cells = signals[flat_->CellSignal(feature)].rows;
      for (size_t i = 0; i < block.size(); ++i) cells[i] = Standardize(column[block[i]], scale);
    }
    Forward(*flat_, flat_->parameters.data(), block.size(), signals.data());
    for (size_t output = 0; output < scores.width; ++output) {
      const float* values = signals[flat_->OutputSignal(output)].rows;
      for (size_t i = 0; i < block.size(); ++i) {
        scores.Row(first + i)[output] = spec_.output.center + spec_.output.scale * values[i];
      }
    }
  }
  return scores;
}

}  // namespace nsnt
