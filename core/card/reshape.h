#ifndef NSNT_CORE_CARD_RESHAPE_H_
#define NSNT_CORE_CARD_RESHAPE_H_

#include "core/base/job.h"
#include "core/card/draft.h"

namespace nsnt::card_fit {

// Searches each curve of one score again, with the rest of the card held, and with prices at
// `price_share` of theirs. Columns without a curve are tried in the order of what they would save,
// so that of two that say the same thing the better one enters.
void Reshape(const ScoreProblem& problem, double price_share, const Job& job, Draft& draft);

}  // namespace nsnt::card_fit

#endif  // NSNT_CORE_CARD_RESHAPE_H_
