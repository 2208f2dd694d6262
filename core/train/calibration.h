#ifndef NSNT_CORE_TRAIN_CALIBRATION_H_
#define NSNT_CORE_TRAIN_CALIBRATION_H_

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/model/model.h"
#include "core/train/prepare.h"

namespace nsnt {

// Split conformal prediction for `model`, which has its predictor. How its errors vary from row to
// row is learned on the training rows, and how large they are on the held-out rows alone. Gives no
// intervals without held-out rows, or unless the model predicts a number. Fails only when
// cancelled.
absl::StatusOr<OutcomeIntervals> CalibrateIntervals(const Model& model, const Dataset& data,
                                                    const Partition& parts, const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_TRAIN_CALIBRATION_H_
