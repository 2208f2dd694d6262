// What every form of table is reduced to.
#ifndef NSNT_CORE_READ_SINK_H_
#define NSNT_CORE_READ_SINK_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "core/base/advice.h"
#include "core/data/schema.h"
#include "core/data/text.h"
#include "core/read/header.h"
#include "core/read/notation.h"

namespace nsnt {

// A number, or else a text, which may be empty.
struct Cell {
  std::string_view text;
  double number = kMissing;
  bool nested = false;  // A list or an object, which only an unused column may hold.
};

// Numbers, or else texts: one for each row, or those that `codes` point at.
struct PackedColumn {
  std::span<const double> numbers;
  std::span<const std::string* const> texts;
  std::span<const uint32_t> codes;

  Cell operator[](size_t row) const {
    if (texts.empty()) return {.number = numbers[row]};
    return {.text = *texts[codes.empty() ? row : codes[row]]};
  }

  PackedColumn Rows(size_t first, size_t count) const {
    if (texts.empty()) return {.numbers = numbers.subspan(first, count)};
    if (codes.empty()) return {.texts = texts.subspan(first, count)};
    return {.texts = texts, .codes = codes.subspan(first, count)};
  }
};

// Where rows come from.
struct Origin {
  char delimiter = 0;     // None unless they are CSV.
  int skipped_lines = 0;  // Of titles above the header.

  bool IsCsv() const { return delimiter != 0; }

  // Where other marks part the cells, 1.234 is as likely to be a whole number.
  bool ImpliesDecimalPoint() const { return !IsCsv() || delimiter == ','; }

  // A place is a line of a CSV file, or else a row. Both count from 1.
  std::string Name(int64_t place) const {
    return (IsCsv() ? "line " : "row ") + std::to_string(place);
  }
  std::string Name(int64_t place, std::string_view column) const {
    return Name(place) + ", column " + QuoteText(column);
  }
};

// Whether the twin columns of a CSV row hold the same text or number.
inline bool TwinsAgree(const Twin& twin, std::span<const Cell> cells) {
  const std::string_view first = Trim(cells[twin.first].text);
  const std::string_view second = Trim(cells[twin.second].text);
  return first == second || ParsePlainNumber(first) == ParsePlainNumber(second);
}

// Takes a table's rows in order. An error stops the reading.
class TableSink {
 public:
  virtual ~TableSink() = default;

  // Names the columns of the rows that follow. `header` lasts for this call only.
  virtual absl::Status Bind(Header& header, const Origin& origin) = 0;

  // Has a cell for each column.
  virtual absl::Status AddRow(std::span<const Cell> cells, int64_t place) = 0;

  virtual absl::Status AddColumns(std::span<const PackedColumn> columns, size_t rows,
                                  int64_t first_place) = 0;

  // A row that does not fit the header. `cells` has what could be read of it.
  virtual absl::Status AddBadRow(std::span<const Cell> cells, int64_t place,
                                 const Advice& message) = 0;
};

}  // namespace nsnt

#endif  // NSNT_CORE_READ_SINK_H_
