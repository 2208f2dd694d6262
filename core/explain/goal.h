#ifndef NSNT_CORE_EXPLAIN_GOAL_H_
#define NSNT_CORE_EXPLAIN_GOAL_H_

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/explain/one_hot.h"
#include "core/model/domain.h"
#include "core/model/model.h"
#include "nsnt/v1/explanation.pb.h"

namespace nsnt {

// v1::CounterfactualOptions, bound to a model.
struct CounterfactualGoal {
  int label = 0;  // For classification.
  double at_least = -HUGE_VAL;
  double at_most = HUGE_VAL;
  double exposure = 1;            // The row's. The two bounds are on the total for it.
  std::vector<Freedom> freedoms;  // One for each feature.
  std::vector<OneHotSet> one_hot_sets;
};

// INVALID_ARGUMENT for options that do not fit `model` or contradict each other.
absl::StatusOr<CounterfactualGoal> BindGoal(const Model& model,
                                            const v1::CounterfactualOptions& options);

// The class that scores speak of unless a caller names one: the positive one of two, or 0 without
// classes. Unset for more, or where the positive one is not known: it is then each row's predicted
// class.
std::optional<int> DefaultExplainedClass(const Model& model);

// The class `name`, or the default if that is empty. INVALID_ARGUMENT names the option at `field`.
absl::StatusOr<std::optional<int>> BindExplainedClass(const Model& model, const std::string& name,
                                                      const char* field);

// For each of `rows`, `label` if it is set, or else the predicted class.
std::vector<int> ExplainedLabels(const Model& model, std::optional<int> label, const Table& table,
                                 RowSpan rows);

}  // namespace nsnt

#endif  // NSNT_CORE_EXPLAIN_GOAL_H_
