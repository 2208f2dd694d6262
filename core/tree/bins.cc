#include "core/tree/bins.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/base/random.h"
#include "core/tree/sort.h"

namespace nsnt {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr size_t kQuantiles = 1023;
constexpr size_t kSampleRows = 32 * kQuantiles;

void BinCategories(const std::vector<double>& cells, RowSpan rows, BinnedFeature& binned) {
  for (const RowIndex row : rows) {
    // An unseen category can occur among validation rows that a final fit takes in.
    binned.bins[row] = cells[row] >= 0 ? static_cast<uint32_t>(cells[row]) : binned.missing_bin;
  }
}

void BinByRank(const std::vector<double>& cells, RowSpan rows, BinnedFeature& binned) {
  std::vector<Keyed> present;
  present.reserve(rows.size());
  for (const RowIndex row : rows) {
    if (!IsMissing(cells[row])) present.push_back({cells[row], row});
  }
  SortByKey(present);
  uint32_t rank = 0;
  for (size_t i = 0; i < present.size(); ++i) {
    if (i > 0 && present[i].key != present[i - 1].key) ++rank;
    binned.bins[present[i].index] = rank;
  }
  binned.missing_bin = rank + 1;
  for (const RowIndex row : rows) {
    if (IsMissing(cells[row])) binned.bins[row] = binned.missing_bin;
  }
}

// The lowest number of each bin but the first. A frequent number gets a bin to itself, so that a
// rare flag among zeros can still be split off.
std::vector<double> QuantileEdges(const std::vector<double>& cells, RowSpan rows) {
  std::vector<Keyed> sample;
  Random random(0);
  for (size_t draw = 0; draw < 8 * kSampleRows && sample.size() < kSampleRows; ++draw) {
    const double cell = cells[rows[random.Below(rows.size())]];
    if (!IsMissing(cell)) sample.push_back({cell, 0});
  }
  SortByKey(sample);
  std::vector<double> edges;
  for (size_t quantile = 0; quantile < kQuantiles && !sample.empty(); ++quantile) {
    const double value = sample[quantile * sample.size() / kQuantiles].key;
    if (edges.empty() || value > edges.back()) {
      edges.push_back(value);
    } else if (value == edges.back()) {
      edges.push_back(std::nextafter(value, kInfinity));
    }
  }
  return edges;
}

void BinByQuantile(const std::vector<double>& cells, RowSpan rows, BinnedFeature& binned) {
  std::vector<double> edges = QuantileEdges(cells, rows);
  binned.missing_bin = static_cast<uint32_t>(edges.size()) + 1;
  // Padding lets the binary search run without branches.
  edges.resize(std::bit_ceil(edges.size() + 1), kInfinity);
  for (const RowIndex row : rows) {
    const double cell = cells[row];
    size_t bin = 0;
    for (size_t step = edges.size() / 2; step > 0; step /= 2) {
      bin += step * static_cast<size_t>(edges[bin + step - 1] <= cell);
    }
    binned.bins[row] = IsMissing(cell) ? binned.missing_bin : static_cast<uint32_t>(bin);
  }
}

}  // namespace

std::vector<BinnedFeature> BinFeatures(const Dataset& data, RowSpan rows, size_t exact_rows,
                                       const Job& job) {
  std::vector<BinnedFeature> features(data.schema.features.size());
  const Job workers = rows.size() < 2'000 ? job.Subtask() : job;
  workers.ParallelFor(features.size(), [&](size_t feature) {
    if (job.Cancelled()) return;
    const std::vector<double>& cells = data.table.columns[feature];
    BinnedFeature& binned = features[feature];
    binned.bins.resize(cells.size());
    if (data.schema.features[feature].IsCategorical()) {
      binned.missing_bin = static_cast<uint32_t>(data.schema.features[feature].categories.size());
      BinCategories(cells, rows, binned);
    } else if (rows.size() <= exact_rows) {
      BinByRank(cells, rows, binned);
    } else {
      BinByQuantile(cells, rows, binned);
    }
  });
  return features;
}

}  // namespace nsnt
