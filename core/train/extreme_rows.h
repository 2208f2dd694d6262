// Keeps one row's weight or exposure from deciding a model. An ordinary table is left as it is.
#ifndef NSNT_CORE_TRAIN_EXTREME_ROWS_H_
#define NSNT_CORE_TRAIN_EXTREME_ROWS_H_

#include <optional>

#include "core/base/advice.h"
#include "core/data/table.h"
#include "nsnt/v1/training.pb.h"

namespace nsnt {

// Lowers the weights of up to four rows that far outweigh all others, and normalises the weights
// again. Returns a warning if it did, or if one row holds most of the weight.
std::optional<Advice> LimitHeavyRows(const v1::TrainOptions& options, Dataset& data);

// One claim in an hour is a rate of 8,766 a year, at a tiny weight. The loss sees only their
// product, but a leaf that holds little else predicts the rate itself, for full-sized neighbours
// too. This moves such a number among `rows` toward the mean, and raises its weight so that its
// pull on the mean stays the same.
void SteadyLightRows(RowSpan rows, Dataset& data);

}  // namespace nsnt

#endif  // NSNT_CORE_TRAIN_EXTREME_ROWS_H_
