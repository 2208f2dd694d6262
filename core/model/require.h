// Pieces of the checks that a model and each of its shapes make.
#ifndef NSNT_CORE_MODEL_REQUIRE_H_
#define NSNT_CORE_MODEL_REQUIRE_H_

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "absl/status/status.h"
#include "core/data/schema.h"

namespace nsnt {

// The greatest floor, or score of a scorecard: far enough from overflow to take differences.
inline constexpr double kMaxScore = 1e305;

inline absl::Status Require(bool holds, const char* fault) {
  return holds ? absl::OkStatus() : absl::InvalidArgumentError(fault);
}

inline bool Finite(std::initializer_list<double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

inline bool IsIndex(int index, size_t size) {
  return index >= 0 && static_cast<size_t>(index) < size;
}

inline bool IsFeature(const Schema& schema, int feature) {
  return IsIndex(feature, schema.features.size());
}

inline bool IsNumber(const Schema& schema, int feature) {
  return IsFeature(schema, feature) && !schema.features[feature].IsCategorical();
}

inline bool IsCategory(const Schema& schema, int feature, int category) {
  return IsFeature(schema, feature) &&
         IsIndex(category, schema.features[feature].categories.size());
}

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_REQUIRE_H_
