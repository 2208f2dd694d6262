#include "core/assess/intervals.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace nsnt {

double StudentT975(double degrees_of_freedom) {
  return quantile(boost::math::students_t(std::max(1.0, degrees_of_freedom)), 0.975);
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
