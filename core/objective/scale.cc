#include "core/objective/scale.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace nsnt {

Scale TargetScale(const Dataset& data, const Objective& objective, RowSpan rows) {
  if (objective.link != Link::kIdentity) return {};
  double unit = 0;  // Working in units of the largest value keeps the squares in range.
  for (const RowIndex row : rows) unit = std::max(unit, std::abs(data.target[row]));
  // A constant target gets a scale so small that the network's rounding cannot show.
  constexpr double kLeast = std::numeric_limits<double>::min();
  if (unit == 0) return {.scale = kLeast};
  double weight = 0;
  double mean = 0;
  double squares = 0;
  for (const RowIndex row : rows) {
    const double distance = data.target[row] / unit - mean;
    weight += data.weights[row];
    mean += distance * (data.weights[row] / weight);
    squares += data.weights[row] * distance * (data.target[row] / unit - mean);
  }
  const double deviation = unit * std::sqrt(squares / weight);
  return {.center = unit * mean, .scale = std::max(kLeast, deviation)};
}

}  // namespace nsnt
