// Fitting a draft's curves, points and weights while its tree stays as it is.
#ifndef NSNT_CORE_CARD_SETTLE_H_
#define NSNT_CORE_CARD_SETTLE_H_

#include "core/base/job.h"
#include "core/card/draft.h"

namespace nsnt::card_fit {

// Searches each curve and refits all together, in turn, for at most `passes` or until a pass saves
// less than a piece's price.
void Settle(int passes, const Job& job, Draft& draft);

// Removes the column that the others replace best until `most` are left, and bars all the rest.
// `draft` has one rule.
void KeepBestColumns(int most, const Job& job, Draft& draft);

}  // namespace nsnt::card_fit

#endif  // NSNT_CORE_CARD_SETTLE_H_
