#ifndef NSNT_CORE_READ_CSV_READER_H_
#define NSNT_CORE_READ_CSV_READER_H_

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "core/read/csv_layout.h"
#include "core/read/csv_parser.h"
#include "core/read/decoder.h"
#include "core/read/read_settings.h"
#include "core/read/row_filter.h"

namespace nsnt {

// Splits a CSV file into its header and the lines below it, and says which of those fit the header.
// Where the bytes are cut makes no difference.
class CsvReader {
 public:
  // `wanted` are names that mark the header. They and the references must outlive the reader.
  CsvReader(const ReadSettings& settings, const TableLimits& limits,
            std::vector<std::string_view> wanted, RowFilter& sink)
      : settings_(settings), limits_(limits), wanted_(std::move(wanted)), sink_(sink) {}

  absl::Status Read(std::string_view bytes, bool last);

 private:
  absl::Status ReadText(std::string_view text, bool last);
  absl::StatusOr<std::optional<CsvLayout>> ScanHead(bool last);
  absl::Status OnRecord(std::span<const Cell> cells, int64_t line);
  absl::Status BindHeader(std::span<const Cell> cells, int64_t line);
  bool Fits(std::span<const Cell> cells);

  const ReadSettings& settings_;
  const TableLimits& limits_;
  std::vector<std::string_view> wanted_;
  RowFilter& sink_;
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
};

}  // namespace nsnt

#endif  // NSNT_CORE_READ_CSV_READER_H_
