#ifndef NSNT_CORE_TRAIN_TRAIN_H_
#define NSNT_CORE_TRAIN_TRAIN_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/model/model.h"
#include "core/read/reader.h"
#include "core/train/options.h"
#include "nsnt/v1/training.pb.h"

namespace nsnt {

// Trains the model that `options` ask for, with its evidence and report.
absl::StatusOr<std::shared_ptr<const Model>> Train(TrainingTable table,
                                                   const v1::TrainOptions& options,
                                                   const TrainSettings& settings, const Job& job);

// Replaces the evidence and report of `model`, which is not causal, with those of all the rows of
// `data`. They count as training rows, so it is left without intervals.
absl::Status MeasureAgain(Dataset data, const Job& job, Model& model);

// A model around a `predictor` that was made elsewhere, with its evidence and report from all the
// rows of `table`.
absl::StatusOr<std::shared_ptr<const Model>> AdoptPredictor(Predictor predictor,
                                                            TrainingTable table,
                                                            v1::TrainOptions options);

}  // namespace nsnt

#endif  // NSNT_CORE_TRAIN_TRAIN_H_
