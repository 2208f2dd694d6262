#include "core/assess/intervals.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace nsnt {

double StudentT975(double degrees_of_freedom) {
  // The series below is good to 0.01% from 6 degrees up. Under that, rounding down errs wide.
  constexpr std::array kFewDegrees = {12.706205, 4.302653, 3.182446, 2.776445, 2.570582};
  if (degrees_of_freedom < kFewDegrees.size() + 1) {
    return kFewDegrees[static_cast<size_t>(std::max(1.0, degrees_of_freedom)) - 1];
  }
  // The Cornish-Fisher expansion about the normal point, in powers of 1 / degrees.
  constexpr double kSquare = kNormal975 * kNormal975;
  constexpr std::array kSeries = {
      ((((79 * kSquare + 776) * kSquare + 1482) * kSquare - 1920) * kSquare - 945) / 92160,
      (((3 * kSquare + 19) * kSquare + 17) * kSquare - 15) / 384,
      ((5 * kSquare + 16) * kSquare + 3) / 96, (kSquare + 1) / 4, 1.0};
  double factor = 0;
  for (const double coefficient : kSeries) factor = factor / degrees_of_freedom + coefficient;
  return kNormal975 * factor;
}

Bounds WilsonInterval(double share, double rows) {
  const double pull = kNormal975 * kNormal975 / rows;
  const double center = (share + pull / 2) / (1 + pull);
  const double half =
      std::sqrt(pull * (std::max(0.0, share * (1 - share)) + pull / 4)) / (1 + pull);
  return {.lower = std::clamp(center - half, 0.0, share),
          .upper = std::max(share, std::min(center + half, 1.0))};
}

}  // namespace nsnt
