#ifndef NSNT_CORE_DISTILL_STUDENT_DATA_H_
#define NSNT_CORE_DISTILL_STUDENT_DATA_H_

#include <optional>

#include "absl/status/statusor.h"
#include "core/data/folds.h"
#include "core/network/examples.h"
#include "core/network/soft_run.h"
#include "core/objective/training_set.h"

namespace nsnt {

// What the kept network learns from, and how.
struct StudentData {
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
absl::StatusOr<StudentData> PrepareStudent(const TrainingSet& set,
                                           const v1::NetworkOptions& options, Deadline deadline,
                                           Random random, const Job& job);

// Whether PrepareStudent trains a committee, which is then over half of all the work.
bool UsesCommittee(const TrainingSet& set);

}  // namespace nsnt

#endif  // NSNT_CORE_DISTILL_STUDENT_DATA_H_
