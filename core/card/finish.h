#ifndef NSNT_CORE_CARD_FINISH_H_
#define NSNT_CORE_CARD_FINISH_H_

#include "core/card/draft.h"
#include "core/card/fit_card.h"
#include "core/objective/scale.h"

namespace nsnt::card_fit {

// The card of `draft` in the target's own units, with its points rounded to short decimals.
FittedCard Finish(const Draft& draft, Scale scale);

}  // namespace nsnt::card_fit

#endif  // NSNT_CORE_CARD_FINISH_H_
