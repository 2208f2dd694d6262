#ifndef NSNT_CORE_DISTILL_RANDOM_TREE_H_
#define NSNT_CORE_DISTILL_RANDOM_TREE_H_

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/base/random.h"
#include "core/data/table.h"
#include "core/tree/growth.h"
#include "core/tree/tree.h"

namespace nsnt {

// Grows an extremely randomised tree on `rows`, with the leaves of WithLeafMeans: each split is the
// best of one random cut in each of `tries` random features. Alone it is poor, but the mean of many
// follows a rough target closely. Its thresholds are not for reading. Fails only when cancelled.
absl::StatusOr<Tree> GrowRandomTree(const Dataset& data, RowSpan rows, const GrowthLimits& limits,
                                    int tries, Random random, const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_DISTILL_RANDOM_TREE_H_
