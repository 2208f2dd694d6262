#ifndef NSNT_CORE_EXPLAIN_GOAL_H_
#define NSNT_CORE_EXPLAIN_GOAL_H_

#include <cmath>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/advice.h"
#include "core/explain/domain.h"
#include "core/model/model.h"
#include "nsnt/v1/explanation.pb.h"

namespace nsnt {

// v1::CounterfactualOptions, bound to a model.
struct CounterfactualGoal {
  int label = 0;  // For classification.
  double at_least = -HUGE_VAL;
  double at_most = HUGE_VAL;
  std::vector<Freedom> freedoms;  // One for each feature.
};

// INVALID_ARGUMENT for options that do not fit `model` or contradict each other.
absl::StatusOr<CounterfactualGoal> BindGoal(const Model& model,
                                            const v1::CounterfactualOptions& options);

// The index of the class `name`, or INVALID_ARGUMENT naming `option`.
absl::StatusOr<int> FindClass(const Model& model, const std::string& name, const Advice& option);

}  // namespace nsnt

#endif  // NSNT_CORE_EXPLAIN_GOAL_H_
