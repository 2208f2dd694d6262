#include "core/train/special_codes.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <span>
#include <utility>

#include "core/tree/sort.h"

namespace nsnt {
namespace {

struct CodeSearch {
  static constexpr size_t kMostRows = 100'000;
  static constexpr size_t kMostCodes = 5;      // At one end. More would be a range of their own.
  static constexpr size_t kFewestValues = 5;   // Fewer ordinary values show no range.
  static constexpr size_t kLongRange = 20;     // With fewer values, -1 may be a step of a scale.
  static constexpr size_t kFewestRows = 20;    // Of a code that is evidence, and of its neighbours.
  static constexpr double kClearErrors = 3.5;  // Fewer standard errors would raise false alarms.
  static constexpr int kMostClasses = 10;      // Tested one by one.
};

using SortedCells = std::span<const Keyed>;  // From one end of the range inward.

bool IsWhole(double value) { return value == std::floor(value); }

bool IsAllNines(double value) {
  const double size = std::abs(value);
  return size >= 99 && size + 1 == std::pow(10, std::round(std::log10(size + 1)));
}

// Whether the first `count` of the distinct `values`, which run from one end inward, lie apart.
bool LieApart(std::span<const double> values, size_t count) {
  const std::span<const double> outer = values.first(count);
  const std::span<const double> rest = values.subspan(count);
  if (!std::ranges::all_of(outer, [](double value) { return value != 0 && IsWhole(value); }))
    return false;
  const double gap = std::abs(rest.front() - outer.back());
  const double range = std::abs(rest.back() - rest.front());
  const bool only_negatives = outer.back() < 0 && rest.front() >= 0;
  if (!only_negatives && gap < range / 2) return false;
  std::vector<double> steps(rest.size() - 1);
  for (size_t i = 0; i < steps.size(); ++i) steps[i] = std::abs(rest[i + 1] - rest[i]);
  const double widest = std::ranges::max(steps);
  std::ranges::nth_element(steps, steps.begin() + std::ssize(steps) / 2);
  const double step = steps[steps.size() / 2];
  if (only_negatives) {
    const bool off_scale = gap > 2 * step || -outer.front() < step;
    return off_scale || (count == 1 && rest.size() >= CodeSearch::kLongRange);
  }
  return gap > 3 * widest || (gap > 2 * step && IsAllNines(outer.front()));
}

// The mean of something over some rows, and that mean's variance.
struct Level {
  double place = 0;  // The cells' mean.
  double mean = 0;
  double variance = 0;
};

template <typename Outcome>
bool BreaksTrendOf(const Dataset& data, SortedCells code, SortedCells rest, bool far,
                   const Outcome& outcome) {
  const auto level_of = [&](SortedCells cells, double least_spread) {
    Level level;
    double weight = 0;
    for (const Keyed& cell : cells) weight += data.weights[cell.index];
    for (const Keyed& cell : cells) {
      level.place += cell.key * (data.weights[cell.index] / weight);
      level.mean += outcome(cell.index) * (data.weights[cell.index] / weight);
    }
    for (const Keyed& cell : cells) {
      const double error = outcome(cell.index) - level.mean;
      level.variance += std::pow(error * data.weights[cell.index] / weight, 2);
    }
    // A few rows that all agree are not certain.
    level.variance = std::max(level.variance, least_spread / static_cast<double>(cells.size()));
    return level;
  };
  const auto is_clear = [](double difference, double variance) {
    return std::abs(difference) > CodeSearch::kClearErrors * std::sqrt(variance);
  };
  const double spread = level_of(rest, 0).variance * static_cast<double>(rest.size());
  const size_t near = std::max(CodeSearch::kFewestRows, rest.size() / 10);
  const Level own = level_of(code, spread);
  const Level edge = level_of(rest.first(near), spread);
  const Level inner = level_of(rest.subspan(near), spread);
  const double trend = edge.mean - inner.mean;  // Outward.
  const double jump = own.mean - edge.mean;
  if (!is_clear(trend, edge.variance + inner.variance) || trend * jump < 0) {
    if (is_clear(jump, own.variance + edge.variance)) return true;
  }
  // Otherwise it must be off the line that the trend would draw across the gap.
  const double reach = (own.place - edge.place) / (edge.place - inner.place);
  return far &&
         is_clear(jump - reach * trend, own.variance + std::pow(1 + reach, 2) * edge.variance +
                                            reach * reach * inner.variance);
}

bool BreaksTrend(const Dataset& data, SortedCells code, SortedCells rest) {
  if (code.size() < CodeSearch::kFewestRows || rest.size() < 2 * CodeSearch::kFewestRows)
    return false;
  const bool far = std::abs(code.front().key - rest.front().key) > 1;
  if (data.schema.ClassCount() <= 2)
    return BreaksTrendOf(data, code, rest, far, [&](size_t row) { return data.target[row]; });
  const int classes = std::min(data.schema.ClassCount(), CodeSearch::kMostClasses);
  for (int label = 0; label < classes; ++label) {
    const auto is_label = [&](size_t row) { return data.target[row] == label ? 1.0 : 0.0; };
    if (BreaksTrendOf(data, code, rest, far, is_label)) return true;
  }
  return false;
}

// The values that lie apart at one end of a feature's range.
struct Outliers {
  std::vector<double> values;
  bool break_trend = false;
};

Outliers FindOutliers(const Dataset& data, SortedCells cells) {
  std::vector<double> values;
  std::vector<size_t> starts;
  for (size_t i = 0; i < cells.size(); ++i) {
    if (i > 0 && cells[i].key == cells[i - 1].key) continue;
    values.push_back(cells[i].key);
    starts.push_back(i);
  }
  for (size_t count = CodeSearch::kMostCodes; count > 0; --count) {
    if (values.size() < count + CodeSearch::kFewestValues || !LieApart(values, count)) continue;
    Outliers found;
    for (size_t i = 0; i < count; ++i) {
      found.values.push_back(values[i]);
      found.break_trend |= BreaksTrend(data, cells.subspan(starts[i], starts[i + 1] - starts[i]),
                                       cells.subspan(starts[count]));
    }
    return found;
  }
  return {};
}

// Those at the low end and at the high end.
std::vector<Outliers> FindOutliers(const Dataset& data, size_t index, RowSpan rows) {
  const Feature& feature = data.schema.features[index];
  if (feature.type != FeatureType::kNumeric) return {};
  std::vector<Keyed> cells;
  for (const RowIndex row : rows) {
    const double cell = data.table.columns[index][row];
    if (!IsMissing(cell) && !feature.IsSpecial(cell)) cells.push_back({cell, row});
  }
  SortByKey(cells);
  std::vector<Outliers> ends;
  for (int end = 0; end < 2; ++end) {
    ends.push_back(FindOutliers(data, cells));
    std::erase_if(cells, [&](const Keyed& cell) { return IsAmong(cell.key, ends.back().values); });
    std::ranges::reverse(cells);
  }
  return ends;
}

}  // namespace

std::vector<std::vector<double>> FindSpecialCodes(const Dataset& data, RowSpan rows,
                                                  const Job& job) {
  const RowList sample = EvenSample(rows, CodeSearch::kMostRows);
  std::vector<std::vector<Outliers>> ends(data.schema.features.size());
  job.ParallelFor(ends.size(), [&](size_t feature) {
    if (!job.Cancelled()) ends[feature] = FindOutliers(data, feature, sample);
  });
  std::set<double> proven;
  for (const std::vector<Outliers>& of_feature : ends) {
    for (const Outliers& end : of_feature) {
      if (end.break_trend) proven.insert(end.values.begin(), end.values.end());
    }
  }
  std::vector<std::vector<double>> codes(ends.size());
  for (size_t feature = 0; feature < ends.size(); ++feature) {
    for (const Outliers& end : ends[feature]) {
      if (std::ranges::any_of(end.values, [&](double value) { return proven.contains(value); }))
        codes[feature].insert(codes[feature].end(), end.values.begin(), end.values.end());
    }
    std::ranges::sort(codes[feature]);
  }
  return codes;
}

}  // namespace nsnt
