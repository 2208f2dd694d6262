#ifndef NSNT_CORE_HARDEN_POLISH_H_
#define NSNT_CORE_HARDEN_POLISH_H_

#include <functional>
#include <span>

#include "core/harden/bins.h"
#include "core/tree/growth.h"

namespace nsnt::hardening {

// The loss of a taught row if it were given to a leaf.
using LeafLoss = std::function<double(int leaf, RowIndex row)>;

// One pass of tree alternating optimisation: from the root down, each split becomes the cut of one
// of `features` that sends rows to the better of its two subtrees, as those stand. This mends
// splits that were best only until the next one was made. The result keeps `limits` on real rows,
// and its leaves are empty.
Tree PolishSplits(Tree tree, const TaughtRows& taught, std::span<const CuttableFeature> features,
                  const LeafLoss& loss, const GrowthLimits& limits);

}  // namespace nsnt::hardening

#endif  // NSNT_CORE_HARDEN_POLISH_H_
