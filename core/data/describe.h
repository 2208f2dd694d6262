#ifndef NSNT_CORE_DATA_DESCRIBE_H_
#define NSNT_CORE_DATA_DESCRIBE_H_

#include <span>

#include "core/base/job.h"
#include "core/data/table.h"

namespace nsnt {

// Returns `feature`, whose name, type and categories are set, with the statistics of `cells`.
Feature Describe(Feature feature, std::span<const double> cells);

// Sets the statistics of every feature of `data` from its `rows`.
void DescribeFeatures(Dataset& data, RowSpan rows, const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_DATA_DESCRIBE_H_
