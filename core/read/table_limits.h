#ifndef NSNT_CORE_READ_TABLE_LIMITS_H_
#define NSNT_CORE_READ_TABLE_LIMITS_H_

#include <cstdint>

#include "absl/status/status.h"

namespace nsnt {

// Memory that is shared with other work, and is asked for before it is used.
class Allowance {
 public:
  virtual ~Allowance() = default;
  virtual absl::Status Grow(int64_t bytes) = 0;
};

struct TableLimits {
  int64_t max_rows = 50'000'000;  // Held at once: a training table, or one batch.
  int max_columns = 10'000;
  int max_categories = 10'000;  // In one column.
  int max_classes = 1'000;
  int64_t max_line_bytes = 1 << 20;
  int64_t max_cells = 1'000'000'000;   // Held at once, at eight bytes each.
  int64_t max_kept_bytes = INT64_MAX;  // Of the cells that one batch copies to its answers.
  Allowance* memory = nullptr;  // For rows to predict or score; may be null. It outlives a reader.

  // RESOURCE_EXHAUSTED if a table of this size may not be held.
  absl::Status CheckSize(size_t rows, size_t columns) const;
};

}  // namespace nsnt

#endif  // NSNT_CORE_READ_TABLE_LIMITS_H_
