// CART whose prediction follows trends, for a number or two classes. At each threshold on a feature
// with a trend, one value separates all the leaves on the left from all those on the right.
#ifndef NSNT_CORE_TREE_MONOTONE_CART_H_
#define NSNT_CORE_TREE_MONOTONE_CART_H_

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/data/table.h"
#include "core/objective/trend.h"
#include "core/tree/growth.h"
#include "core/tree/tree.h"

namespace nsnt {

// Grows a tree with empty leaves. It passes bounds on the prediction down the tree, takes no
// threshold against a trend, and counts only the gain that the bounds allow.
absl::StatusOr<Tree> GrowMonotoneCart(const Dataset& data, RowSpan rows, const Trends& trends,
                                      const GrowthLimits& limits, const Job& job);

// Pulls together the means in the leaves of `tree`, those of `rows`, that are out of order. Any
// tree without oblique splits then follows `trends`, however it was grown or pruned.
Tree WithMonotoneMeans(Tree tree, const Dataset& data, RowSpan rows, const Trends& trends);

}  // namespace nsnt

#endif  // NSNT_CORE_TREE_MONOTONE_CART_H_
