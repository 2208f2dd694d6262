// Turns a scorecard of two classes from log-odds into whole points, and back.
#ifndef NSNT_CORE_MODEL_CARD_POINTS_H_
#define NSNT_CORE_MODEL_CARD_POINTS_H_

#include "absl/status/status.h"
#include "core/model/model.h"

namespace nsnt {

// The same card in log-odds, where nothing is rounded along a slope or after a weight. A predictor
// without a scale is returned as it is.
Predictor InLogOdds(const Predictor& predictor);

// The card, which may have another scale, in whole points on `scale`. It keeps every trend. Given
// the card's `statistics`, the rules' points make up for what rounding adds to the average row.
Predictor InPoints(const Predictor& predictor, const PointScale& scale,
                   const v1::CardStatistics* statistics = nullptr);

// Puts the model's card in points, and restates the statistics that its reasons need. The figures
// of the report and the evidence of the lines are dropped, as they were of the card before.
void PutInPoints(const PointScale& scale, Model& model);

// INVALID_ARGUMENT if a sound predictor has a scale but is not a card of whole points.
absl::Status CheckWholePoints(const Predictor& predictor);

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_CARD_POINTS_H_
