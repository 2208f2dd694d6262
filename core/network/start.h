#ifndef NSNT_CORE_NETWORK_START_H_
#define NSNT_CORE_NETWORK_START_H_

#include "core/data/table.h"
#include "core/network/encoding.h"
#include "core/network/spec.h"
#include "core/network/to_network.h"
#include "core/objective/training_set.h"
#include "core/tree/tree.h"

namespace nsnt {

// The untrained network of the paper's recipe for the splits of `tree`. Its leaves start from
// the rows of `set`: their mean, or for classes, which the paper leaves open, their smoothed
// log-odds.
NetworkSpec PaperStart(Tree tree, const TrainingSet& set, Contrast contrast);

// The same function as a network from PaperStart, with leaf units from 0 to 2 again. Hundreds of
// units near -1 would cancel against the output's bias and cost float32 most of its digits.
NetworkSpec WithLeavesFromZero(NetworkSpec spec);

struct SoftShape {
  Contrast contrast = {.split = 1, .leaf = 0.5};
  bool free_splits = true;  // Split units may read every feature.
  bool linear_term = true;  // The output may read every feature.
  // Added to a leaf unit's bias for each split on its path. Soft splits rarely reach 1, so without
  // it a deep leaf starts switched off and learns slowly.
  double leaf_lift = 0.5;
};

// The untrained network of the soft recipe for the splits of `tree`. Its leaves start from the rows
// of `set`. Connections that the tree did not ask for start at zero, except that the output starts
// from the known effects. `tree` does not split on a feature with a trend, and nor will any unit
// but the output read its curves.
NetworkSpec SoftStart(Tree tree, const TrainingSet& set, const Encoding& encoding, Scale output,
                      const SoftShape& shape);

// Removes the connections whose weight is zero.
NetworkSpec WithoutIdleConnections(NetworkSpec spec);

}  // namespace nsnt

#endif  // NSNT_CORE_NETWORK_START_H_
