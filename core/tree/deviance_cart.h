// CART for an objective with a log link.
#ifndef NSNT_CORE_TREE_DEVIANCE_CART_H_
#define NSNT_CORE_TREE_DEVIANCE_CART_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/objective/training_set.h"
#include "core/tree/growth.h"
#include "core/tree/tree.h"

namespace nsnt {

// Grows a tree best-first on the rows of `set`, by the drop in deviance. Leaves are empty. Fails
// only when cancelled.
absl::StatusOr<Tree> GrowDevianceCart(const TrainingSet& set, const GrowthLimits& limits,
                                      const Job& job);

// Returns `tree` with each leaf holding its mean target, not yet as a logarithm. A leaf of zeros
// would call any other outcome impossible, so each node's mean is drawn toward its parent's, by the
// weight that the rows have for each target above zero: for counts, about one event's worth.
Tree WithCredibleMeans(Tree tree, const TrainingSet& set);

// As ErrorGains, in deviance and with those means of the rows of `fitted`.
std::vector<double> DevianceGains(const Tree& tree, const TrainingSet& fitted, RowSpan scored);

}  // namespace nsnt

#endif  // NSNT_CORE_TREE_DEVIANCE_CART_H_
