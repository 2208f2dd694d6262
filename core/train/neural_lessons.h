#ifndef NSNT_CORE_TRAIN_NEURAL_LESSONS_H_
#define NSNT_CORE_TRAIN_NEURAL_LESSONS_H_

#include <optional>

#include "absl/status/statusor.h"
#include "core/network/examples.h"
#include "core/train/folds.h"
#include "core/train/neural_soft.h"
#include "core/train/problem.h"

namespace nsnt {

// What the kept network learns from, and how.
struct Lessons {
  SoftRecipe recipe;
  Encoding encoding;
  Scale output;
  Examples examples;
  Fold rows;  // Of `examples`.
  // The loss that the answers themselves have on unseen rows; 0 where they are the real ones.
  double teacher_loss = 0;
  // The training rows with a teacher's smoother answers as a number, to grow the tree on. Unset
  // where the tree grows on the real target.
  std::optional<Dataset> guide;
  RowList tree_rows;  // The real rows to grow the tree on, in `guide` where it is set.
};

// Real rows and extra rows between them, answered by a committee; or, for a table too large to need
// one or too small to train one, the real rows with their real answers. Fails only when cancelled.
absl::StatusOr<Lessons> PrepareLessons(const Problem& problem, Deadline deadline, Random random,
                                       const Job& job);

// Whether PrepareLessons trains a committee, which is then over half of all the work.
bool UsesCommittee(const Problem& problem);

}  // namespace nsnt

#endif  // NSNT_CORE_TRAIN_NEURAL_LESSONS_H_
