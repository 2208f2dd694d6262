#ifndef NSNT_CORE_DISTILL_STUDENT_H_
#define NSNT_CORE_DISTILL_STUDENT_H_

#include "absl/status/statusor.h"
#include "core/distill/committee.h"
#include "core/tree/growth.h"

namespace nsnt {

// What the kept network learns from, and how.
struct Student {
  SoftRecipe run;
  Encoding encoding;
  Scale output;
  Examples examples;
  Fold rows;  // Of `examples`.
  int most_leaves = 1;
  double effort = 1;  // See Recipe::least_effort.
  // The loss that the answers themselves have on unseen rows; 0 where they are the real ones.
  double teacher_loss = 0;
  // A sample of the real rows to grow the tree on. For a number or two classes, its target is the
  // committee's smoother score. The columns of features with a trend are blank.
  Dataset guide;
};

// Real rows and extra rows near them, answered by `committee`; or, where that is null, the real
// rows with their real answers. Fails only when cancelled.
absl::StatusOr<Student> PrepareStudent(const TrainingSet& set, const Committee* committee,
                                       const Recipe& recipe, const v1::NetworkOptions& options,
                                       Random random, const Job& job);

// Grows CART on the guide. A feature with lookups is split only in the order of its first values,
// as the best of all subsets of many categories would be noise. Fails only when cancelled.
absl::StatusOr<Tree> GrowGuideTree(const Student& student, const GrowthLimits& limits,
                                   const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_DISTILL_STUDENT_H_
