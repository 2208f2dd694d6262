#include "core/read/csv_reader.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/advice.h"
#include "core/base/status_macros.h"
#include "core/data/text.h"

namespace nsnt {
namespace {

std::string_view WithoutByteOrderMark(std::string_view text) {
  constexpr std::string_view kMark = "\ufeff";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

// UTF-16 and binary files would otherwise fail later, for a reason that misleads.
absl::Status CheckIsText(std::string_view first_line) {
  const auto is_binary = [](char byte) { return byte == 0 || (byte >= 0x10 && byte < 0x1a); };
  const bool text = IsUtf8(first_line) && std::ranges::none_of(first_line, is_binary);
  return text ? absl::OkStatus() : NotUtf8Error(1);
}

}  // namespace

absl::Status CsvReader::Read(std::string_view bytes, bool last) {
  if (settings_.encoding.empty()) return ReadText(bytes, last);
  if (!decoder_) {
    NSNT_ASSIGN_OR_RETURN(decoder_, Decoder::Open(settings_.encoding));
  }
  std::string text;
  const bool decoded = decoder_->Decode(bytes, last, text);
  NSNT_RETURN_IF_ERROR(ReadText(text, last && decoded));
  if (decoded) return absl::OkStatus();
  return InvalidArgument("line ", parser_ ? parser_->line() : scanned_lines_ + 1, " is not ",
                         QuoteText(settings_.encoding), " text (check ", Option("read.encoding"),
                         ")");
}

absl::Status CsvReader::ReadText(std::string_view text, bool last) {
  if (parser_) {
    NSNT_RETURN_IF_ERROR(parser_->Parse(text, last));
  } else {
    head_ += text;
    NSNT_ASSIGN_OR_RETURN(const std::optional<CsvLayout> layout, ScanHead(last));
    if (!layout) return absl::OkStatus();
    origin_ = {.delimiter = layout->delimiter, .skipped_lines = layout->title_lines};
    row_names_ = layout->row_names;
    parser_.emplace(
        layout->delimiter, layout->skipped_lines + 1, limits_,
        [this](std::span<const Cell> cells, int64_t line) { return OnRecord(cells, line); });
    const std::string head = std::move(head_);
    NSNT_RETURN_IF_ERROR(
        parser_->Parse(SkipLines(WithoutByteOrderMark(head), layout->skipped_lines), last));
  }
  if (last && header_width_ == 0) return absl::InvalidArgumentError("the table is empty");
  return absl::OkStatus();
}

// Looks at the same bytes however they arrive: a fixed count of lines, or else of bytes.
absl::StatusOr<std::optional<CsvLayout>> CsvReader::ScanHead(bool last) {
  const size_t most_bytes = 2 * limits_.max_line_bytes;
  const auto scanned = [&] {
    return WithoutByteOrderMark(std::string_view(head_).substr(0, scanned_bytes_));
  };
  while (scanned_bytes_ < std::min(head_.size(), most_bytes) && scanned_lines_ < kLayoutLines) {
    const char previous = scanned_bytes_ == 0 ? '\0' : head_[scanned_bytes_ - 1];
    const char byte = head_[scanned_bytes_++];
    if (byte != '\r' && (byte != '\n' || previous == '\r')) continue;
    if (++scanned_lines_ == 1) NSNT_RETURN_IF_ERROR(CheckIsText(scanned()));
    if (scanned_lines_ == 2) {
      if (auto layout = FindLayoutAtOnce(scanned(), wanted_, settings_, limits_)) return layout;
    }
  }
  if (!last && scanned_bytes_ < most_bytes && scanned_lines_ < kLayoutLines) return std::nullopt;
  if (last && scanned_lines_ == 0 && scanned_bytes_ < most_bytes) {
    NSNT_RETURN_IF_ERROR(CheckIsText(scanned()));
  }
  return FindLayout(scanned(), wanted_, settings_, limits_);
}

absl::Status CsvReader::BindHeader(std::span<const Cell> cells, int64_t line) {
  std::vector<std::string> names(cells.size());
  for (size_t column = 0; column < names.size(); ++column) {
    names[column] =
        settings_.no_header ? absl::StrCat("column", column + 1) : std::string(cells[column].text);
  }
  if (row_names_) names.emplace(names.begin());
  Header header({names.begin(), names.end()});
  header_width_ = named_width_ = header.size();
  while (header[named_width_ - 1].empty()) --named_width_;
  const absl::Status status = sink_.Bind(header, origin_);
  if (status.ok()) return absl::OkStatus();
  const auto is_number = [](const Cell& cell) { return ReadNumber(Trim(cell.text)).Any(); };
  Advice hint;
  if (!settings_.no_header && std::ranges::any_of(cells, is_number)) {
    hint = {" (pass ", Option("read.no_header", true), " if this line is data)"};
  } else if (header.size() == 1 && FirstText(cells).find(' ') != std::string_view::npos) {
    hint = {" (pass ", Option("read.delimiter", "whitespace"),
            " if spaces part this line's columns, or ", Option("read.delimiter"),
            " with another separator)"};
  } else if (header.size() == 1) {
    hint = {" (pass ", Option("read.delimiter"), " if this line has several)"};
  }
  return Advice("line ", line, ": ", status, hint).ToStatus(status.code());
}

// Empty cells past the header are allowed only as the first row has them. On one row alone they
// more likely mean that a stray delimiter has shifted its cells.
bool CsvReader::Fits(std::span<const Cell> cells) {
  if (cells.size() < named_width_) return false;
  if (first_row_width_ == 0) first_row_width_ = cells.size();
  if (cells.size() <= header_width_) return true;
  return cells.size() == first_row_width_ && IsBlank(cells.subspan(header_width_));
}

absl::Status CsvReader::OnRecord(std::span<const Cell> cells, int64_t line) {
  if (IsBlank(cells))
    return header_width_ == 0 ? absl::OkStatus() : sink_.AddBlankLine(cells, line);
  if (header_width_ == 0) {
    NSNT_RETURN_IF_ERROR(BindHeader(cells, line));
    if (!settings_.no_header) return absl::OkStatus();
  }
  if (!Fits(cells)) {
    const std::string delimiter =
        origin_.delimiter == kAnyWhitespace ? "a space" : QuoteText({&origin_.delimiter, 1});
    const std::string remedy = cells.size() < header_width_
                                   ? "complete the row, remove the line if it is not data"
                                   : "put a cell that holds " + delimiter + " in quotes";
    return sink_.AddBadRow(
        cells, line,
        Advice("line ", line, " has ", cells.size(), cells.size() == 1 ? " cell" : " cells",
               " but the table has ", header_width_, " columns (", remedy, ", or pass ",
               Option("read.delimiter"), " if ", delimiter, " is not the separator)"));
  }
  if (cells.size() >= header_width_) return sink_.AddRow(cells.first(header_width_), line);
  std::vector<Cell> padded(cells.begin(), cells.end());
  padded.resize(header_width_);
  return sink_.AddRow(padded, line);
}

}  // namespace nsnt
