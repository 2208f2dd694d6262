#include "core/curve/curve.h"

#include <algorithm>
#include <cmath>

namespace nsnt {

double Curve::At(double cell) const {
  if (IsMissing(cell)) return missing_points;
  if (knots.empty()) {
    return cell == kUnseenCategory ? unseen_points : category_points[static_cast<size_t>(cell)];
  }
  for (const Knot& code : codes) {
    if (cell == code.at) return code.points;
  }
  const auto high = std::ranges::upper_bound(knots, cell, {}, &Knot::at);
  if (high == knots.begin()) return high->points;
  const auto low = high - 1;
  if (high == knots.end()) return low->points;
  return std::lerp(low->points, high->points, (cell - low->at) / (high->at - low->at));
}

bool Curve::IsTooSteep() const {
  const auto overflows = [](const Knot& low, const Knot& high) {
    return low.at < high.at && !std::isfinite((high.points - low.points) / (high.at - low.at));
  };
  return std::ranges::adjacent_find(knots, overflows) != knots.end();
}

}  // namespace nsnt
