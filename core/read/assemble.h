#ifndef NSNT_CORE_READ_ASSEMBLE_H_
#define NSNT_CORE_READ_ASSEMBLE_H_

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/data/table.h"
#include "core/read/raw_table.h"
#include "core/read/teacher_column.h"

namespace nsnt {

struct AssembledTable {
  Dataset data;
  int64_t rows_without_target = 0;
  std::string weight;  // The weight column's name; empty without one.
  TeacherColumn teacher;
  Feature time;  // Its name and type; the name is empty without one.
  std::string group;
};

// Chooses the rows, the task and the features of a fully read table, and takes its cells. What the
// user should know is added to the table's context.
absl::StatusOr<AssembledTable> Assemble(RawTable& raw, const ColumnRoles& roles, const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_READ_ASSEMBLE_H_
