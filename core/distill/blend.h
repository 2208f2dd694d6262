#ifndef NSNT_CORE_DISTILL_BLEND_H_
#define NSNT_CORE_DISTILL_BLEND_H_

#include <vector>

#include "core/objective/training_set.h"

namespace nsnt {

struct Blend {
  std::vector<double> weights;  // They sum to 1.
  double loss = 0;   // The mean squared error or deviance in standard units, or the log loss.
  double noise = 0;  // The variance that such a loss has by chance, over its square.
  std::vector<double> losses_alone;  // The loss of each candidate.
};

// Weighs candidates by greedy selection with replacement. `outputs` holds each one's numbers or
// class probabilities for the rows of `set`, which it was not fitted on. A number is in standard
// units.
Blend ChooseBlend(const TrainingSet& set, const std::vector<ScoreMatrix>& outputs);

}  // namespace nsnt

#endif  // NSNT_CORE_DISTILL_BLEND_H_
