#ifndef NSNT_CORE_READ_TABLE_LIMITS_H_
#define NSNT_CORE_READ_TABLE_LIMITS_H_

#include <cstdint>

#include "absl/status/status.h"

namespace nsnt {

struct TableLimits {
  int64_t max_rows = 50'000'000;  // Held at once: a training table, or one batch.
  int max_columns = 10'000;
  int max_categories = 10'000;  // In one column.
  int max_classes = 1'000;
  int64_t max_line_bytes = 1 << 20;
  int64_t max_cells = 1'000'000'000;  // Held at once, at eight bytes each.

  // RESOURCE_EXHAUSTED if a table of this size may not be held.
  absl::Status CheckSize(size_t rows, size_t columns) const;
};

}  // namespace nsnt

#endif  // NSNT_CORE_READ_TABLE_LIMITS_H_
