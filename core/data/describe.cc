#include "core/data/describe.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

namespace nsnt {
namespace {

// The quartiles of `values`, which it reorders. The median comes first, and halves the others'
// work.
std::array<double, 3> Quartiles(std::vector<double>& values) {
  const auto at = [&](double share) {
    return values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  };
  std::nth_element(values.begin(), at(0.5), values.end());
  std::nth_element(values.begin(), at(0.25), at(0.5));
  if (at(0.75) > at(0.5)) std::nth_element(at(0.5) + 1, at(0.75), values.end());
  return {*at(0.25), *at(0.5), *at(0.75)};
}

double CommonestCategory(const std::vector<double>& values, size_t categories) {
  std::vector<size_t> counts(categories);
  for (const double value : values) {
    if (value != kUnseenCategory) ++counts[static_cast<size_t>(value)];
  }
  return static_cast<double>(std::ranges::max_element(counts) - counts.begin());
}

// The interquartile range as a normal's standard deviation. Where most values are equal that is
// zero, and the root mean square distance from the median stands in.
double Spread(const std::vector<double>& values, const std::array<double, 3>& quartiles,
              const Feature& feature) {
  const double robust = quartiles[2] / 1.35 - quartiles[0] / 1.35;
  if (std::isnormal(robust)) return robust;
  const double unit = std::max(std::abs(feature.min), std::abs(feature.max));  // Avoids overflow.
  double squares = 0;
  for (const double value : values) squares += std::pow(value / unit - feature.typical / unit, 2);
  const double spread = unit * std::sqrt(squares / static_cast<double>(values.size()));
  return std::isnormal(spread) ? spread : 1;
}

// Works in `values`, which are the cells.
Feature DescribeInPlace(Feature feature, std::vector<double>& values) {
  feature.missing_rows = static_cast<int64_t>(std::erase_if(values, IsMissing));
  if (!feature.special_codes.empty())
    std::erase_if(values, [&](double value) { return feature.IsSpecial(value); });
  if (values.empty()) return feature;
  if (feature.IsCategorical()) {
    feature.typical = CommonestCategory(values, feature.categories.size());
    return feature;
  }
  feature.min = std::ranges::min(values);
  feature.max = std::ranges::max(values);
  feature.whole_numbers = std::ranges::all_of(values, [](double v) { return v == std::floor(v); });
  const std::array<double, 3> quartiles = Quartiles(values);
  feature.typical = quartiles[1];
  feature.spread = Spread(values, quartiles, feature);
  return feature;
}

}  // namespace

Feature Describe(Feature feature, std::span<const double> cells) {
  std::vector<double> values(cells.begin(), cells.end());
  return DescribeInPlace(std::move(feature), values);
}

void DescribeFeatures(Dataset& data, RowSpan rows, const Job& job) {
  std::vector<Feature>& features = data.schema.features;
  const size_t tasks = rows.size() < 10'000 ? 1 : std::min<size_t>(job.threads, features.size());
  job.ParallelFor(tasks, [&](size_t task) {
    std::vector<double> values;  // Long columns that share it spare the cost of fresh memory.
    for (size_t index = task; index < features.size(); index += tasks) {
      const std::vector<double>& column = data.table.columns[index];
      values.resize(rows.size());
      std::ranges::transform(rows, values.begin(), [&](RowIndex row) { return column[row]; });
      features[index] = DescribeInPlace(std::move(features[index]), values);
    }
  });
}

}  // namespace nsnt
