#ifndef NSNT_CORE_TREE_CART_H_
#define NSNT_CORE_TREE_CART_H_

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/data/table.h"
#include "core/tree/growth.h"
#include "core/tree/tree.h"

namespace nsnt {

// Grows CART best-first on `rows`, by weighted squared error or Gini impurity, with the leaves of
// WithLeafMeans. Fails only when cancelled.
absl::StatusOr<Tree> GrowCart(const Dataset& data, RowSpan rows, const GrowthLimits& limits,
                              const Job& job);

// Returns `tree` with each leaf holding the weighted mean target, or the class shares, of the
// members of `rows` that reach it. A leaf that none reaches takes those of its nearest ancestor
// with rows.
Tree WithLeafMeans(Tree tree, const Dataset& data, RowSpan rows);

}  // namespace nsnt

#endif  // NSNT_CORE_TREE_CART_H_
