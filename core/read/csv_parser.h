#ifndef NSNT_CORE_READ_CSV_PARSER_H_
#define NSNT_CORE_READ_CSV_PARSER_H_

#include <csv.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "core/read/sink.h"
#include "core/read/table_limits.h"

namespace nsnt {

// Splits UTF-8 text, cut anywhere, into records, and counts its lines.
class CsvParser {
 public:
  // Is given each record and the line that it starts on. An empty line has no cells.
  using Handler = std::function<absl::Status(std::span<const Cell> cells, int64_t line)>;

  CsvParser(char delimiter, int64_t first_line, const TableLimits& limits, Handler handler);
  CsvParser(const CsvParser&) = delete;
  CsvParser& operator=(const CsvParser&) = delete;
  ~CsvParser() { csv_free(&parser_); }

  absl::Status Parse(std::string_view text, bool last);

  // The line that the unfinished record starts on.
  int64_t line() const { return line_; }

 private:
  static void OnCell(void* bytes, size_t size, void* self);
  static void OnRecord(int terminator, void* self);
  void ParseSlice(std::string_view slice);
  void CheckLength(size_t bytes);
  absl::Status HandleRecord();
  absl::Status QuoteError(std::string_view fault) const;

  csv_parser parser_;
  bool any_whitespace_;
  TableLimits limits_;
  Handler handler_;
  absl::Status status_;
  int64_t line_;
  bool after_carriage_return_ = false;
  bool after_quote_ = false;  // Spaces apart, the last byte parsed was a quoted cell's quote.
  std::string record_;        // The cells so far, each followed by a NUL.
  std::vector<size_t> ends_;  // Of each cell in `record_`.
  std::vector<Cell> cells_;
};

// Line feeds, carriage returns and pairs of the two.
int64_t CountLineBreaks(std::string_view text);

// The error for bytes on `line` that are not text.
absl::Status NotUtf8Error(int64_t line);

}  // namespace nsnt

#endif  // NSNT_CORE_READ_CSV_PARSER_H_
