#ifndef NSNT_CORE_OBJECTIVE_TREND_H_
#define NSNT_CORE_OBJECTIVE_TREND_H_

#include <cstdint>
#include <vector>

namespace nsnt {

// How a model's one score, or the second class's share, must move as a feature rises.
enum class Trend : int8_t { kFalling = -1, kFree = 0, kRising = 1 };

// The trend of each feature.
struct Trends {
  std::vector<Trend> of_feature;  // Empty where all are free.

  bool Any() const { return !of_feature.empty(); }
  Trend operator[](int feature) const { return Any() ? of_feature[feature] : Trend::kFree; }
  // -1, 0 or 1.
  double Sign(int feature) const { return static_cast<double>((*this)[feature]); }
};

}  // namespace nsnt

#endif  // NSNT_CORE_OBJECTIVE_TREND_H_
