// What is done to a table before any kind of model is fitted.
#ifndef NSNT_CORE_TRAIN_PREPARE_H_
#define NSNT_CORE_TRAIN_PREPARE_H_

#include "absl/status/statusor.h"
#include "core/data/table.h"
#include "core/read/reader.h"
#include "nsnt/v1/training.pb.h"

namespace nsnt {

// The parts of a training run's table, which share no row.
struct Partition {
  RowList training;
  RowList validation;
  RowList held_out;
};

// Checks that the target can be learned, scales the weights to a mean near 1, and sets the held-out
// rows aside. The features' statistics, which models fill gaps and scale by, then leave them out.
absl::StatusOr<Partition> Prepare(const v1::TrainOptions& options, TrainingTable& table,
                                  const Job& job = {});

// How the time and group columns of `table`, which has one or both, led to `parts`.
v1::RowDivision DescribeDivision(const TrainingTable& table, const Partition& parts);

}  // namespace nsnt

#endif  // NSNT_CORE_TRAIN_PREPARE_H_
