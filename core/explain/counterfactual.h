#ifndef NSNT_CORE_EXPLAIN_COUNTERFACTUAL_H_
#define NSNT_CORE_EXPLAIN_COUNTERFACTUAL_H_

#include <optional>
#include <span>
#include <vector>

#include "core/base/job.h"
#include "core/explain/condition.h"
#include "core/explain/goal.h"
#include "core/explain/variants.h"
#include "core/model/model.h"

namespace nsnt {

struct Counterfactual {
  Cells row;
  double distance = 0;
};

// The nearest row found that `model` gives the wanted prediction, which it has been asked to
// confirm. `rules` holds each leaf's conditions. Once `job` is cancelled the result is worthless.
std::optional<Counterfactual> FindCounterfactual(const Model& model,
                                                 std::span<const std::vector<Condition>> rules,
                                                 const CounterfactualGoal& goal, const Cells& row,
                                                 const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_EXPLAIN_COUNTERFACTUAL_H_
