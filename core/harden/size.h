#ifndef NSNT_CORE_HARDEN_SIZE_H_
#define NSNT_CORE_HARDEN_SIZE_H_

#include <vector>

#include "core/data/table.h"
#include "core/objective/training_set.h"
#include "core/tree/tree.h"

namespace nsnt::hardening {

// Every tree that best-first growth passed through.
struct Stages {
  Tree tree;                    // The largest.
  std::vector<Leaf> at_splits;  // What stood in each split's place before it was made.

  Leaf& LeafAt(NodeId node) {
    return IsLeaf(node) ? tree.leaves[LeafIndex(node)] : at_splits[node];
  }
  const Leaf& LeafAt(NodeId node) const {
    return IsLeaf(node) ? tree.leaves[LeafIndex(node)] : at_splits[node];
  }
};

// The fewest leaves whose loss on the rows of `judges` cannot be told from that of the best stage.
int SmallestGoodSize(const Stages& stages, const TrainingSet& judges);

}  // namespace nsnt::hardening

#endif  // NSNT_CORE_HARDEN_SIZE_H_
