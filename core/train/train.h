#ifndef NSNT_CORE_TRAIN_TRAIN_H_
#define NSNT_CORE_TRAIN_TRAIN_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/data/reader.h"
#include "core/model/model.h"
#include "nsnt/v1/training.pb.h"

namespace nsnt {

struct TrainSettings {
  int leaf_limit = 4096;  // The most leaves that any model may have.
  const Tree* start =
      nullptr;  // A tree for a neural tree to start from, over the table's features.
};

// INVALID_ARGUMENT for options that are out of range or do not go together. Needs no data, so a
// server can refuse before the upload.
absl::Status CheckOptions(const v1::TrainOptions& options, const TrainSettings& settings);

// Trains the model that `options` ask for, with its evidence and report.
absl::StatusOr<std::shared_ptr<const Model>> Train(TrainingTable table,
                                                   const v1::TrainOptions& options,
                                                   const TrainSettings& settings, const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_TRAIN_TRAIN_H_
