#ifndef NSNT_CORE_DATA_READ_LABELLED_ROWS_H_
#define NSNT_CORE_DATA_READ_LABELLED_ROWS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/data/read/binder.h"
#include "core/data/read/feed.h"
#include "core/data/read/teacher_column.h"
#include "core/data/table.h"

namespace nsnt {

// Reads rows with their answers by a known schema, for validation and evaluation. Rows without a
// target, of another arm or of no weight are left out.
class LabelledRows {
 public:
  // `weight` names a column of row weights, or is empty. With a `teacher`, which must outlive this,
  // that column is read too and its values are appended to it.
  LabelledRows(const Schema& schema, const std::string& weight, const v1::ReadOptions& read,
               const TableLimits& limits, TeacherColumn* teacher = nullptr);

  // Appends the rows that `piece` completes to `data`, which has the schema's columns.
  absl::Status Read(const v1::Table& piece, bool last, Dataset& data);

 private:
  absl::Status Append(const BoundRows& rows, Dataset& data) const;

  // The features, the target, then any treatment, teacher, exposure and weight.
  std::vector<Feature> columns_;
  bool weighted_;
  TeacherColumn* teacher_;
  TableFeed feed_;
  Binder binder_;
};

}  // namespace nsnt

#endif  // NSNT_CORE_DATA_READ_LABELLED_ROWS_H_
