#include "core/read/csv_parser.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/advice.h"
#include "core/data/text.h"
#include "core/read/read_settings.h"

namespace nsnt {
namespace {

// Limits are checked after each slice, which bounds what libcsv holds.
constexpr size_t kSliceBytes = 1 << 16;
// libcsv's buffer for a cell grows by this much at a time.
constexpr size_t kBlockBytes = 1 << 12;

// Unless it is strict, libcsv lets a quote that opens a cell swallow the rows up to the next one.
constexpr unsigned char kCsvOptions =
    CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL | CSV_EMPTY_IS_NULL;

}  // namespace

int64_t CountLineBreaks(std::string_view text) {
  if (text.find('\n') == std::string_view::npos && text.find('\r') == std::string_view::npos) {
    return 0;
  }
  int64_t breaks = 0;
  char previous = 0;
  for (const char byte : text) {
    if (byte == '\r' || (byte == '\n' && previous != '\r')) ++breaks;
    previous = byte;
  }
  return breaks;
}

absl::Status NotUtf8Error(int64_t line) {
  return InvalidArgument(
      "line ", line,
      " is not UTF-8 text (save the table as UTF-8 CSV, or name its character set with ",
      Option("read.encoding"),
      ", such as windows-1252 or UTF-16; workbooks, Parquet and archives must be saved as CSV or "
      "sent through Python)");
}

CsvParser::CsvParser(char delimiter, int64_t first_line, const TableLimits& limits, Handler handler)
    : any_whitespace_(delimiter == kAnyWhitespace),
      limits_(limits),
      handler_(std::move(handler)),
      line_(first_line) {
  csv_init(&parser_, kCsvOptions);
  csv_set_delim(&parser_, any_whitespace_ ? ' ' : delimiter);
  csv_set_blk_size(&parser_, kBlockBytes);
}

absl::Status CsvParser::Parse(std::string_view text, bool last) {
  while (status_.ok() && !text.empty()) {
    const std::string_view slice = text.substr(0, kSliceBytes);
    text.remove_prefix(slice.size());
    if (any_whitespace_) {
      std::string spaced(slice);
      std::ranges::replace(spaced, '\t', ' ');
      ParseSlice(spaced);
    } else {
      ParseSlice(slice);
    }
  }
  if (status_.ok() && last && csv_fini(&parser_, OnCell, OnRecord, this) != 0) {
    status_ = QuoteError("a quote is never closed");
  }
  return status_;
}

void CsvParser::ParseSlice(std::string_view slice) {
  while (status_.ok() && !slice.empty()) {
    const size_t parsed = csv_parse(&parser_, slice.data(), slice.size(), OnCell, OnRecord, this);
    const size_t last_mark = slice.substr(0, parsed).find_last_not_of(" \t");
    if (last_mark != std::string_view::npos) after_quote_ = slice[last_mark] == '"';
    slice.remove_prefix(parsed);
    CheckLength(std::max(csv_get_buffer_size(&parser_), kBlockBytes) - kBlockBytes);
    if (slice.empty()) return;
    if (after_quote_ || slice[0] != '"') {
      status_.Update(QuoteError("a quote is unclosed or out of place"));
      return;
    }
    // A quote inside an unquoted cell is text, as in 32" wide.
    csv_set_opts(&parser_, kCsvOptions & ~CSV_STRICT);
    csv_parse(&parser_, slice.data(), 1, OnCell, OnRecord, this);
    csv_set_opts(&parser_, kCsvOptions);
    slice.remove_prefix(1);
  }
}

absl::Status CsvParser::QuoteError(std::string_view fault) const {
  return absl::InvalidArgumentError(absl::StrCat(
      "line ", line_ + CountLineBreaks(record_), ", column ", ends_.size() + 1, ": ",
      std::string(fault),
      " (a cell that starts with a quote must end with one, and double those within it)"));
}

void CsvParser::CheckLength(size_t bytes) {
  if (!status_.ok()) return;
  if (std::cmp_greater(bytes, limits_.max_line_bytes)) {
    status_ = absl::ResourceExhaustedError(
        absl::StrCat("line ", line_, " is longer than the limit of ", limits_.max_line_bytes,
                     " bytes (look for an unclosed quote or missing line breaks)"));
  }
}

void CsvParser::OnCell(void* bytes, size_t size, void* self) {
  CsvParser& parser = *static_cast<CsvParser*>(self);
  parser.CheckLength(parser.record_.size() + size);
  // An unquoted empty cell is null.
  if (!parser.status_.ok() || (bytes == nullptr && parser.any_whitespace_)) return;
  if (bytes != nullptr) parser.record_.append(static_cast<const char*>(bytes), size);
  parser.ends_.push_back(parser.record_.size());
  parser.record_.push_back('\0');
  if (std::ssize(parser.ends_) > parser.limits_.max_columns) {
    parser.status_ = absl::ResourceExhaustedError(
        absl::StrCat("line ", parser.line_, " has more than the limit of ",
                     parser.limits_.max_columns, " columns (the server's --max-columns)"));
  }
}

void CsvParser::OnRecord(int terminator, void* self) {
  CsvParser& parser = *static_cast<CsvParser*>(self);
  if (!parser.status_.ok()) return;
  const bool ends_pair =
      parser.after_carriage_return_ && terminator == '\n' && parser.ends_.empty();
  parser.after_carriage_return_ = terminator == '\r';
  if (ends_pair) return;
  parser.status_ = parser.HandleRecord();
  parser.line_ += 1 + CountLineBreaks(parser.record_);
  parser.record_.clear();
  parser.ends_.clear();
}

absl::Status CsvParser::HandleRecord() {
  if (!IsUtf8(record_)) return NotUtf8Error(line_);
  cells_.resize(ends_.size());
  size_t start = 0;
  for (size_t cell = 0; cell < ends_.size(); ++cell) {
    cells_[cell].text = {record_.data() + start, ends_[cell] - start};
    start = ends_[cell] + 1;
  }
  return handler_(cells_, line_);
}

}  // namespace nsnt
