// Refitting all the parts of one score together, and removing those that the others make useless.
#ifndef NSNT_CORE_CARD_JOINT_H_
#define NSNT_CORE_CARD_JOINT_H_

#include <vector>

#include "core/card/draft.h"

namespace nsnt::card_fit {

// Takes one Newton step on every height, weight and rule's points of a score. Each part, weight and
// column is removed if, with all the others refitted, it does not pay its price; so is a ramp that
// would change its direction. The step is kept only if it lowers the real cost. Returns the cost
// that it saved, in units.
double RefitJointly(const ScoreProblem& problem, Draft& draft);

// Scales down the curves that barely pay, and refits the rest. A column that only just entered was
// probably lucky, and with this, its entering or not changes the card less.
void FadeWeakCurves(const ScoreProblem& problem, Draft& draft);

// For each column, the deviance that one score would gain without it, once the rest is refitted.
std::vector<double> ColumnWorths(const ScoreProblem& problem, const Draft& draft);

}  // namespace nsnt::card_fit

#endif  // NSNT_CORE_CARD_JOINT_H_
