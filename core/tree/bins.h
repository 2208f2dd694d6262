// Features recoded once for a whole tree, so that no node has to sort.
#ifndef NSNT_CORE_TREE_BINS_H_
#define NSNT_CORE_TREE_BINS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/base/job.h"
#include "core/data/table.h"

namespace nsnt {

// A feature's cells as bin numbers. A category is its own bin; bins of numbers ascend with them.
struct BinnedFeature {
  std::vector<uint32_t> bins;  // By table row; set only for the rows that were binned.
  uint32_t missing_bin = 0;    // The last bin.
};

// Bins every feature over `rows`. With at most `exact_rows` rows, each distinct number has a bin of
// its own; with more, bins are about a thousand quantiles. Incomplete if `job` is cancelled.
std::vector<BinnedFeature> BinFeatures(const Dataset& data, RowSpan rows, size_t exact_rows,
                                       const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_TREE_BINS_H_
