#ifndef NSNT_CORE_DATA_DESCRIBE_H_
#define NSNT_CORE_DATA_DESCRIBE_H_

#include <span>
#include <vector>

#include "core/data/schema.h"

namespace nsnt {

// Returns `feature`, whose name, type and categories are set, with the statistics of `cells`.
Feature Describe(Feature feature, std::span<const double> cells);

// The same, working in `scratch`. Long columns that share one spare the cost of fresh memory.
Feature Describe(Feature feature, std::span<const double> cells, std::vector<double>& scratch);

}  // namespace nsnt

#endif  // NSNT_CORE_DATA_DESCRIBE_H_
