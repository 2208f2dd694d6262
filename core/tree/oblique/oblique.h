// Oblique trees (OCART): splits on a weighted sum of features.
#ifndef NSNT_CORE_TREE_OBLIQUE_OBLIQUE_H_
#define NSNT_CORE_TREE_OBLIQUE_OBLIQUE_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/data/table.h"
#include "core/tree/growth.h"
#include "core/tree/tree.h"

namespace nsnt {

struct ObliqueSettings {
  enum class Search : uint8_t {
    kRandom,      // Random sparse directions.
    kDataDriven,  // Directions from PCA, LDA and the lasso.
    kOptimized,   // Local search, from the best of those.
  };

  Search search = Search::kOptimized;
  // The most features in a split. Fewer read better, but fit a slanted boundary in more steps.
  int max_features = GrowthLimits::kNone;
  // Fit directions on one half of the rows and thresholds on the other.
  bool separate_sample = false;
  uint64_t seed = 0;
};

// Grows an oblique tree best-first on `rows`, with the leaves of WithLeafMeans. A node keeps its
// best split on one feature unless a sum gains enough more to pay for its terms. Fails only when
// cancelled.
absl::StatusOr<Tree> GrowOblique(const Dataset& data, RowSpan rows, const GrowthLimits& limits,
                                 const ObliqueSettings& settings, const Job& job);

// Tree alternating optimisation: refits each split of `tree` with the rest held fixed, pass after
// pass, while the error on `rows` falls. Splits that end up outside `limits` are removed. The
// result has the leaves of WithLeafMeans, and is no longer in best-first order. Fails only when
// cancelled.
absl::StatusOr<Tree> RefineOblique(Tree tree, const Dataset& data, RowSpan rows,
                                   const GrowthLimits& limits, const ObliqueSettings& settings,
                                   const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_TREE_OBLIQUE_OBLIQUE_H_
