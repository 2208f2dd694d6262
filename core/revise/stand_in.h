// The figures that a model cannot do without, for a card that was changed with no table at hand.
#ifndef NSNT_CORE_REVISE_STAND_IN_H_
#define NSNT_CORE_REVISE_STAND_IN_H_

#include "absl/status/status.h"
#include "core/model/model.h"

namespace nsnt {

// Gives `model`, a card made from `parent`, its statistics and its rules' evidence. What still
// holds is kept. Averages that changed are estimated on made-up rows, whose columns are independent
// and spread as in training. Counts and outcomes are only ever those of real rows, so it is
// INVALID_ARGUMENT if no rule holds a whole rule of the parent.
absl::Status EstimateCardFigures(const Model& parent, Model& model);

}  // namespace nsnt

#endif  // NSNT_CORE_REVISE_STAND_IN_H_
