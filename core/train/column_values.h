// The options that list values of a column: its special codes, its order and its breaks.
#ifndef NSNT_CORE_TRAIN_COLUMN_VALUES_H_
#define NSNT_CORE_TRAIN_COLUMN_VALUES_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/read/reader.h"
#include "core/tree/tree.h"

namespace nsnt {

// Gives the features of `table`, and those of the model's `schema`, their special codes and their
// orders. The codes are those of `options`, and those that `start` asks about or, if it is null,
// that the `training` rows show. What is found is told in the table's notices.
absl::Status BindCodesAndOrders(const v1::TrainOptions& options, const Tree* start,
                                RowSpan training, TrainingTable& table, Schema& schema,
                                const Job& job);

// For each feature, its breaks in ascending order.
absl::StatusOr<std::vector<std::vector<double>>> BindBreaks(const v1::TrainOptions& options,
                                                            TrainingTable& table);

}  // namespace nsnt

#endif  // NSNT_CORE_TRAIN_COLUMN_VALUES_H_
