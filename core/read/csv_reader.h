#ifndef NSNT_CORE_READ_CSV_READER_H_
#define NSNT_CORE_READ_CSV_READER_H_

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "core/read/csv_layout.h"
#include "core/read/csv_parser.h"
#include "core/read/decoder.h"
#include "core/read/read_settings.h"
#include "core/read/sink.h"

namespace nsnt {

// Gives the rows of a CSV file to a sink, without its titles, notes and last row of totals.
// Where the bytes are cut makes no difference.
class CsvReader {
 public:
  // `wanted` are names that mark the header. They and the references must outlive the reader.
  CsvReader(const ReadSettings& settings, const TableLimits& limits,
            std::vector<std::string_view> wanted, TableSink& sink)
      : settings_(settings), limits_(limits), wanted_(std::move(wanted)), sink_(sink) {}

  absl::Status Read(std::string_view bytes, bool last);

 private:
  struct HeldRow {
    std::vector<std::string> texts;
    int64_t line = 0;
  };

  absl::Status ReadText(std::string_view text, bool last);
  absl::StatusOr<std::optional<CsvLayout>> ScanHead(bool last);
  absl::Status OnRecord(std::span<const Cell> cells, int64_t line);
  absl::Status BindHeader(std::span<const Cell> cells, int64_t line);
  bool SetAside(std::span<const Cell> cells, int64_t line);
  bool Fits(std::span<const Cell> cells);
  absl::Status AddRow(std::span<const Cell> cells, int64_t line);

  const ReadSettings& settings_;
  const TableLimits& limits_;
  std::vector<std::string_view> wanted_;
  TableSink& sink_;
  std::optional<Decoder> decoder_;

  // The start of the file is held until it shows the layout.
  std::string head_;
  size_t scanned_bytes_ = 0;
  int scanned_lines_ = 0;

  std::optional<CsvParser> parser_;
  Origin origin_;
  size_t header_width_ = 0;
  size_t named_width_ = 0;  // Without the unnamed columns at the end.
  size_t first_row_width_ = 0;
  bool row_names_ = false;
  std::vector<std::string> header_;  // As written; empty where the file has none.

  int64_t rows_ = 0;
  bool set_apart_ = false;  // A blank line or a total has come since the last row.
  // A row that starts with a word such as "Total" is held until it shows whether it is the last.
  std::vector<HeldRow> totals_;
  std::set<std::string> total_words_;  // Those seen so far. One that comes again is a label.
};

}  // namespace nsnt

#endif  // NSNT_CORE_READ_CSV_READER_H_
