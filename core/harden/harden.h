// Hardening: a tree with plain conditions and a short formula in each leaf that imitates a smooth
// model, so that a row's rule and formula are the whole of its prediction.
#ifndef NSNT_CORE_HARDEN_HARDEN_H_
#define NSNT_CORE_HARDEN_HARDEN_H_

#include <cstdint>
#include <functional>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/data/table.h"
#include "core/objective/objective.h"
#include "core/objective/training_set.h"
#include "core/tree/growth.h"
#include "core/tree/tree.h"

namespace nsnt {

// The scores that a hardened tree should imitate, for every row of a table.
using Teacher = std::function<ScoreMatrix(const Table&)>;

struct HardenOptions {
  // Row limits count real rows only, never the extra rows made for the teacher to label.
  GrowthLimits limits = {.max_leaves = 64, .min_leaf_rows = 3};
  // Longer formulas are more accurate on wide tables, and harder to read.
  int max_terms = 8;
  // The teacher's scores have no noise, so this many of a node's rows show its best split.
  size_t search_rows = 2048;
  uint64_t seed = 0;
};

// Grows a tree that imitates `teacher` around the rows of `set`, at the smallest size that the
// targets of its validation rows cannot tell from the best; without any, a part of the training
// rows is set aside to judge. The teacher's scores and the tree's both follow the objective of
// `set`. Fails only when cancelled.
absl::StatusOr<Tree> Harden(const TrainingSet& set, const Teacher& teacher,
                            const HardenOptions& options, const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_HARDEN_HARDEN_H_
