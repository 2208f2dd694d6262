// Checks on training options.
#ifndef NSNT_CORE_TRAIN_OPTIONS_H_
#define NSNT_CORE_TRAIN_OPTIONS_H_

#include "absl/status/status.h"
#include "core/tree/tree.h"
#include "nsnt/v1/training.pb.h"

namespace nsnt {

struct TrainSettings {
  // The most leaves that any model may have.
  int leaf_limit = 4096;
  // A tree for a neural tree to start from, over the table's features.
  const Tree* start = nullptr;
  // The table has been read, and its target is a number. Train sets this itself.
  bool numeric_target = false;
};

// INVALID_ARGUMENT for options that are out of range or do not go together. Needs no data, so a
// server can refuse before the upload.
absl::Status CheckOptions(const v1::TrainOptions& options, const TrainSettings& settings);

// The kind asked for, or the default one.
v1::ModelKind KindOf(const v1::TrainOptions& options);

}  // namespace nsnt

#endif  // NSNT_CORE_TRAIN_OPTIONS_H_
