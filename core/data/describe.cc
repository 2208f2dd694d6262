#include "core/data/describe.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace nsnt {
namespace {

// Reorders `values`.
double Quantile(std::vector<double>& values, double share) {
  const auto at = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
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
double Spread(std::vector<double>& values, const Feature& feature) {
  const double robust = Quantile(values, 0.75) / 1.35 - Quantile(values, 0.25) / 1.35;
  if (std::isnormal(robust)) return robust;
  const double unit = std::max(std::abs(feature.min), std::abs(feature.max));  // Avoids overflow.
  double squares = 0;
  for (const double value : values) squares += std::pow(value / unit - feature.typical / unit, 2);
  const double spread = unit * std::sqrt(squares / static_cast<double>(values.size()));
  return std::isnormal(spread) ? spread : 1;
}

}  // namespace

Feature Describe(Feature feature, std::span<const double> cells) {
  std::vector<double> scratch;
  return Describe(std::move(feature), cells, scratch);
}

Feature Describe(Feature feature, std::span<const double> cells, std::vector<double>& scratch) {
  std::vector<double>& values = scratch;
  values.clear();
  values.reserve(cells.size());
  std::ranges::remove_copy_if(cells, std::back_inserter(values), IsMissing);
  feature.missing_rows = static_cast<int64_t>(cells.size() - values.size());
  if (values.empty()) return feature;
  if (feature.IsCategorical()) {
    feature.typical = CommonestCategory(values, feature.categories.size());
    return feature;
  }
  feature.min = std::ranges::min(values);
  feature.max = std::ranges::max(values);
  feature.whole_numbers = std::ranges::all_of(values, [](double v) { return v == std::floor(v); });
  feature.typical = Quantile(values, 0.5);
  feature.spread = Spread(values, feature);
  return feature;
}

}  // namespace nsnt
