#ifndef NSNT_CORE_EXPLAIN_COUNTERFACTUAL_H_
#define NSNT_CORE_EXPLAIN_COUNTERFACTUAL_H_

#include <optional>

#include "core/base/job.h"
#include "core/explain/goal.h"
#include "core/model/condition.h"
#include "core/model/model.h"
#include "core/model/variants.h"

namespace nsnt {

struct Counterfactual {
  Cells row;
  double distance = 0;
};

// Orders each long list of categories in `goal` by their effect on the score, so that the few that
// a search tries span the whole range of effects. Do it once for a batch of rows.
void OrderCategories(const Model& model, CounterfactualGoal& goal);

// The nearest row found to which `model` gives the wanted prediction; the model itself has
// confirmed it. A feature with a trend moves only the way that helps, and a set of one-hot columns
// only to another valid state. If `job` is cancelled, the result must be discarded.
std::optional<Counterfactual> FindCounterfactual(const Model& model, const LeafConditions& rules,
                                                 const CounterfactualGoal& goal, const Cells& row,
                                                 const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_EXPLAIN_COUNTERFACTUAL_H_
