// The curves that a scorecard starts from and is held near. They are fitted to the real targets of
// all the real rows, without a random draw, so another seed gives about the same ones.
#ifndef NSNT_CORE_HARDEN_CARD_ANCHORS_H_
#define NSNT_CORE_HARDEN_CARD_ANCHORS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/curve/additive.h"
#include "core/harden/taught_rows.h"

namespace nsnt::hardening {

// For each of `inputs`, which bin the taught rows, the points of each bin in the standardised
// scores. Fails only when cancelled.
absl::StatusOr<std::vector<ScoreMatrix>> FitAnchors(std::vector<AdditiveInput> inputs,
                                                    const TaughtRows& taught,
                                                    const TrainingSet& set, int rounds,
                                                    const Job& job);

}  // namespace nsnt::hardening

#endif  // NSNT_CORE_HARDEN_CARD_ANCHORS_H_
