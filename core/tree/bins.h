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

// Short decimals that cut the numbers at `rows` into at most `most_bins` bins of about equal
// counts. A frequent number gets a bin to itself, which keeps spikes and special codes apart.
std::vector<double> BinEdges(const std::vector<double>& cells, RowSpan rows, size_t most_bins);

// Bins every one of `cells`: a number's bin counts the `edges` that it reaches.
BinnedFeature BinByEdges(const std::vector<double>& cells, std::vector<double> edges);

// For each bin of a number, a short decimal among the cells of `rows` in it, near their mean. The
// bin of missing cells, and any empty bin, gets kMissing.
std::vector<double> BinPlaces(const std::vector<double>& cells, const BinnedFeature& binned,
                              RowSpan rows);

// Bins every one of `cells`. An unseen category shares the bin of missing cells.
BinnedFeature BinCategories(const std::vector<double>& cells, size_t categories);

// The same, but unseen categories have a bin of their own, just before that of missing cells.
BinnedFeature BinCategoriesAndUnseen(const std::vector<double>& cells, size_t categories);

// Bins every feature over `rows`. With at most `exact_rows` rows, each distinct number has a bin of
// its own; with more, bins are about a thousand quantiles. Incomplete if `job` is cancelled.
std::vector<BinnedFeature> BinFeatures(const Dataset& data, RowSpan rows, size_t exact_rows,
                                       const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_TREE_BINS_H_
