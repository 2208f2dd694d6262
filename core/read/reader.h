// The one reader of tables, in all three forms of v1::Table. Bad input is INVALID_ARGUMENT, naming
// the line or row and the column; input past a limit is RESOURCE_EXHAUSTED.
#ifndef NSNT_CORE_READ_READER_H_
#define NSNT_CORE_READ_READER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/advice.h"
#include "core/base/job.h"
#include "core/data/batch.h"
#include "core/data/labelled_table.h"
#include "core/data/table.h"
#include "core/read/labels.h"
#include "core/read/table_limits.h"
#include "core/read/teacher_column.h"
#include "nsnt/v1/data.pb.h"
#include "nsnt/v1/prediction.pb.h"
#include "nsnt/v1/training.pb.h"

namespace nsnt {

// A table read for training, with what the report should say of it.
struct TrainingTable {
  // The training rows, then the validation rows. The schema comes from the training rows alone.
  Dataset data;
  size_t training_rows = 0;
  int64_t rows_without_target = 0;
  std::vector<Advice> notices;
  std::vector<Advice> warnings;
  TeacherColumn teacher;
  // The columns that were ignored, or that proved to be of no use.
  std::vector<std::string> left_out_columns;
  // The name and type of the time column, and the name of the group column. A name may be empty.
  Feature time;
  std::string group;
};

// Reads a training table piece by piece and decides its schema. Discard it after an error.
class TrainingReader {
 public:
  // With `features`, the table must have those, and they keep their order, types and categories.
  TrainingReader(const v1::TrainOptions& options, const v1::ReadOptions& read,
                 const TableLimits& limits, const std::vector<Feature>* features = nullptr);
  ~TrainingReader();

  // The next piece of the training table, or of the validation table. They may interleave.
  absl::Status Add(const v1::Table& piece);
  absl::Status AddValidation(const v1::Table& piece);

  // It runs on the threads of `job`, and cannot be cancelled.
  absl::StatusOr<TrainingTable> Finish(const Job& job = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Reads rows to predict, piece by piece, in memory that does not grow with the input. Discard
// it after an error.
class BatchReader {
 public:
  // `schema` must outlive the reader. So must `labels`, the indexes of its features, which spare
  // each reader making its own.
  BatchReader(const Schema& schema, const v1::RowOptions& options, const v1::ReadOptions& read,
              const TableLimits& limits, const LabelIndexes* labels = nullptr);
  ~BatchReader();

  // Before the first piece, gives it the memory of a table that is no longer needed.
  void Reuse(Table spare);

  // The rows that `piece` completes, which may be none. `last` marks the end of the input; the last
  // piece of a stream may be empty.
  absl::StatusOr<Batch> Read(const v1::Table& piece, bool last);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// v1::EvaluateRequest's `by` and `also_by`, and its `group`. An empty name is none.
struct GroupColumns {
  std::vector<std::string> crossed;
  std::string group;
};

// Reads rows to score a model on, piece by piece: the features, target and treatment of `schema`.
// Rows without a target, of another arm or of no weight are left out.
class LabelledReader {
 public:
  // `schema` must outlive the reader. `weight` may name a column of weights.
  // With `keeps_unknown`, a row without a target stays, with a missing one, and its column is
  // optional.
  LabelledReader(const Schema& schema, const v1::ReadOptions& read, const TableLimits& limits,
                 const std::string& weight = "", const GroupColumns& by = {},
                 bool keeps_unknown = false);
  ~LabelledReader();

  absl::Status Add(const v1::Table& piece);
  absl::StatusOr<LabelledTable> Finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace nsnt

#endif  // NSNT_CORE_READ_READER_H_
