#include "core/tree/bins.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <ranges>

#include "core/base/decimal.h"
#include "core/base/random.h"
#include "core/tree/sort.h"

namespace nsnt {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr size_t kQuantiles = 1023;
constexpr size_t kEdgeSampleRows = 1 << 16;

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

struct Run {
  double value = 0;
  double rows = 0;
};

// The distinct numbers in a sample of `rows`, ascending.
std::vector<Run> CountValues(const std::vector<double>& cells, RowSpan rows) {
  std::vector<Keyed> sample;
  Random random(0);
  const bool all = rows.size() <= kEdgeSampleRows;
  const size_t draws = all ? rows.size() : 4 * kEdgeSampleRows;
  for (size_t draw = 0; draw < draws && sample.size() < kEdgeSampleRows; ++draw) {
    const double cell = cells[rows[all ? draw : random.Below(rows.size())]];
    if (!IsMissing(cell)) sample.push_back({cell, 0});
  }
  SortByKey(sample);
  std::vector<Run> runs;
  for (const Keyed& one : sample) {
    if (runs.empty() || one.key != runs.back().value) runs.push_back({one.key});
    ++runs.back().rows;
  }
  return runs;
}

// Starts a bin where the last would pass `bin_rows`. Returns each bin's first run, but the first's.
std::vector<size_t> BinStarts(const std::vector<Run>& runs, double bin_rows) {
  std::vector<size_t> starts;
  double filled = 0;
  for (size_t i = 0; i < runs.size(); ++i) {
    if (i > 0 && filled + runs[i].rows > bin_rows) {
      starts.push_back(i);
      filled = 0;
    }
    filled += runs[i].rows;
  }
  return starts;
}

}  // namespace

std::vector<double> BinEdges(const std::vector<double>& cells, RowSpan rows, size_t most_bins) {
  const std::vector<Run> runs = CountValues(cells, rows);
  const size_t bin_rows = *std::ranges::partition_point(
      std::views::iota(size_t{1}, kEdgeSampleRows + 1),
      [&](size_t size) { return BinStarts(runs, static_cast<double>(size)).size() >= most_bins; });
  std::vector<double> edges;
  for (const size_t start : BinStarts(runs, static_cast<double>(bin_rows))) {
    edges.push_back(ShortDecimalBetween(runs[start - 1].value, runs[start].value));
  }
  return edges;
}

BinnedFeature BinByEdges(const std::vector<double>& cells, std::vector<double> edges) {
  BinnedFeature binned{.bins = std::vector<uint32_t>(cells.size()),
                       .missing_bin = static_cast<uint32_t>(edges.size()) + 1};
  // Padding lets the binary search run without branches.
  edges.resize(std::bit_ceil(edges.size() + 1), kInfinity);
  for (size_t row = 0; row < cells.size(); ++row) {
    const double cell = cells[row];
    size_t bin = 0;
    for (size_t step = edges.size() / 2; step > 0; step /= 2) {
      bin += step * static_cast<size_t>(edges[bin + step - 1] <= cell);
    }
    binned.bins[row] = IsMissing(cell) ? binned.missing_bin : static_cast<uint32_t>(bin);
  }
  return binned;
}

std::vector<double> BinPlaces(const std::vector<double>& cells, const BinnedFeature& binned,
                              RowSpan rows) {
  struct Summary {
    double rows = 0;
    double mean = 0;
    double low = kInfinity;
    double high = -kInfinity;
  };
  std::vector<Summary> bins(binned.missing_bin + 1);
  for (const RowIndex row : rows) {
    Summary& bin = bins[binned.bins[row]];
    bin.mean = std::lerp(bin.mean, cells[row], 1 / ++bin.rows);
    bin.low = std::min(bin.low, cells[row]);
    bin.high = std::max(bin.high, cells[row]);
  }
  std::vector<double> places(bins.size(), kMissing);
  for (size_t i = 0; i < binned.missing_bin; ++i) {
    const auto [count, mean, low, high] = bins[i];
    if (count == 0) continue;
    places[i] = std::clamp(ShortDecimalNear(mean, std::min(mean - low, high - mean)), low, high);
  }
  return places;
}

BinnedFeature BinCategories(const std::vector<double>& cells, size_t categories) {
  BinnedFeature binned{.bins = std::vector<uint32_t>(cells.size()),
                       .missing_bin = static_cast<uint32_t>(categories)};
  std::ranges::transform(cells, binned.bins.begin(), [&](double cell) {
    return cell >= 0 ? static_cast<uint32_t>(cell) : binned.missing_bin;
  });
  return binned;
}

BinnedFeature BinCategoriesAndUnseen(const std::vector<double>& cells, size_t categories) {
  BinnedFeature binned = BinCategories(cells, categories + 1);
  for (size_t row = 0; row < cells.size(); ++row) {
    if (cells[row] == kUnseenCategory) binned.bins[row] = static_cast<uint32_t>(categories);
  }
  return binned;
}

std::vector<BinnedFeature> BinFeatures(const Dataset& data, RowSpan rows, size_t exact_rows,
                                       const Job& job) {
  std::vector<BinnedFeature> features(data.schema.features.size());
  const Job workers = rows.size() < 2'000 ? job.Subtask() : job;
  workers.ParallelFor(features.size(), [&](size_t feature) {
    if (job.Cancelled()) return;
    const std::vector<double>& cells = data.table.columns[feature];
    BinnedFeature& binned = features[feature];
    if (data.schema.features[feature].IsCategorical()) {
      binned = BinCategories(cells, data.schema.features[feature].categories.size());
    } else if (rows.size() <= exact_rows) {
      binned.bins.resize(cells.size());
      BinByRank(cells, rows, binned);
    } else {
      binned = BinByEdges(cells, BinEdges(cells, rows, kQuantiles));
    }
  });
  return features;
}

}  // namespace nsnt
