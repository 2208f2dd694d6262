// Finds a CSV file's delimiter and header from its first lines.
#ifndef NSNT_CORE_READ_CSV_LAYOUT_H_
#define NSNT_CORE_READ_CSV_LAYOUT_H_

#include <optional>
#include <span>
#include <string_view>

#include "core/read/read_settings.h"
#include "core/read/table_limits.h"

namespace nsnt {

// The lines that are looked at; a header lies within them.
inline constexpr int kLayoutLines = 40;

struct CsvLayout {
  char delimiter = ',';
  int skipped_lines = 0;   // Above the header, or above the first row where there is none.
  int title_lines = 0;     // Those of them that say something.
  bool row_names = false;  // Each row starts with a cell that the header lacks, as R writes.
};

// The layout, if a file's first `two_lines` show it: a header that holds all of several `wanted`
// column names, and a row that is no wider.
std::optional<CsvLayout> FindLayoutAtOnce(std::string_view two_lines,
                                          std::span<const std::string_view> wanted,
                                          const ReadSettings& settings, const TableLimits& limits);

// The likeliest layout of a file that starts with `head` and should have the `wanted` columns.
CsvLayout FindLayout(std::string_view head, std::span<const std::string_view> wanted,
                     const ReadSettings& settings, const TableLimits& limits);

// `text` after its first `count` lines.
std::string_view SkipLines(std::string_view text, int count);

}  // namespace nsnt

#endif  // NSNT_CORE_READ_CSV_LAYOUT_H_
