#ifndef NSNT_CORE_ASSESS_CARD_STATISTICS_H_
#define NSNT_CORE_ASSESS_CARD_STATISTICS_H_

#include <optional>

#include "core/data/table.h"
#include "core/model/predictor.h"
#include "nsnt/v1/model.pb.h"

namespace nsnt {

// What a scorecard keeps of `rows`, which are of `sample` and not empty: what its Shapley values
// are taken against, and the evidence for each of its lines. Unset for another shape.
std::optional<v1::CardStatistics> MeasureCard(const Predictor& predictor, const Dataset& data,
                                              RowSpan rows, v1::Sample sample);

}  // namespace nsnt

#endif  // NSNT_CORE_ASSESS_CARD_STATISTICS_H_
