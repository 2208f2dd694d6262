#ifndef NSNT_CORE_DISTILL_BLEND_H_
#define NSNT_CORE_DISTILL_BLEND_H_

#include <vector>

#include "core/data/table.h"
#include "core/objective/objective.h"

namespace nsnt {

struct Blend {
  std::vector<double> weights;  // They sum to 1.
  double loss = 0;              // The mean squared error in standard units, or the log loss.
};

// Weighs candidates by greedy selection with replacement. `outputs` holds each one's numbers or
// class probabilities for `rows`, which it was not fitted on. A number is in standard units.
Blend ChooseBlend(const Dataset& data, RowSpan rows, const std::vector<ScoreMatrix>& outputs);

}  // namespace nsnt

#endif  // NSNT_CORE_DISTILL_BLEND_H_
