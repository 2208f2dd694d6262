#include "core/read/table_limits.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace nsnt {

absl::Status TableLimits::CheckSize(size_t rows, size_t columns) const {
  const auto exceeded = [](int64_t limit, const char* what) {
    return absl::ResourceExhaustedError(absl::StrCat("the table has more than the limit of ", limit,
                                                     " ", what, " (the server's --max-", what,
                                                     ")"));
  };
  if (std::cmp_greater(columns, max_columns)) return exceeded(max_columns, "columns");
  if (std::cmp_greater(rows, max_rows)) return exceeded(max_rows, "rows");
  if (std::cmp_greater(rows * columns, max_cells)) return exceeded(max_cells, "cells");
  return absl::OkStatus();
}

}  // namespace nsnt
