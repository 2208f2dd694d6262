#include "core/read/row_filter.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/data/text.h"

namespace nsnt {
namespace {

constexpr size_t kRowsThatShowUnits = 20;
// No footer is longer, so lines in doubt are held only up to this size.
constexpr size_t kMostHeldBytes = 1 << 20;

// Letters are one kind of start, and digits another. Each mark is a kind of its own.
unsigned char KindOfStart(std::string_view text) {
  const auto byte = static_cast<unsigned char>(text[0]);
  return absl::ascii_isalpha(byte) || byte > 0x7f ? 'a' : absl::ascii_isdigit(byte) ? '0' : byte;
}

bool IsQuantity(const Cell& cell) {
  const std::string_view text = Trim(cell.text);
  return !IsMissing(cell.number) || ReadNumber(text).Any() || ReadDate(text).Any();
}

// Whether `cells` are a line of dashes, as under a header.
bool IsRuler(std::span<const Cell> cells) {
  return FirstText(cells).find("---") != std::string_view::npos &&
         std::ranges::all_of(cells, [](const Cell& cell) {
           return cell.text.find_first_not_of("-+: ") == std::string_view::npos;
         });
}

bool IsTotalWord(std::string_view text) {
  constexpr std::array<absl::string_view, 7> kWords = {"total", "totals", "grand total", "sum",
                                                       "summe", "gesamt", "totale"};
  if (text.ends_with(':')) text.remove_suffix(1);
  return text.size() > 2 && std::ranges::any_of(kWords, [&](absl::string_view word) {
           return word.size() == text.size() &&
                  absl::EqualsIgnoreCase(word, {text.data(), text.size()});
         });
}

// Whether `cell` could head a row of sums, as "Subtotal" and "North total" could.
bool MentionsTotal(const Cell& cell) {
  if (cell.text.size() < 3 || absl::ascii_isdigit(cell.text.back())) return false;
  return cell.text.find("otal") != std::string_view::npos ||
         cell.text.find("OTAL") != std::string_view::npos || IsTotalWord(cell.text);
}

}  // namespace

bool IsBlank(std::span<const Cell> cells) { return FirstText(cells).empty(); }

std::string_view FirstText(std::span<const Cell> cells) {
  for (const Cell& cell : cells) {
    if (const std::string_view text = Trim(cell.text); !text.empty()) return text;
  }
  return {};
}

RowFilter::Line::Line(std::span<const Cell> from, int64_t at, Doubt kind) : place(at), doubt(kind) {
  for (const Cell& cell : from) cells.emplace_back(cell.text, cell);
}

std::vector<Cell> RowFilter::Line::Cells() const {
  std::vector<Cell> views;
  views.reserve(cells.size());
  for (const auto& [text, cell] : cells) views.push_back({text, cell.number, cell.nested});
  return views;
}

absl::Status RowFilter::Bind(Header& header, const Origin& origin) {
  origin_ = origin;
  if (policy_.answers && !origin.IsCsv()) return sink_.Bind(header, origin);
  std::vector<std::string> names(header.size());
  for (size_t column = 0; column < names.size(); ++column) names[column] = header[column];
  if (names != names_) {
    NSNT_RETURN_IF_ERROR(ReleaseHead());
    NSNT_RETURN_IF_ERROR(Release(false));
    names_ = std::move(names);
    sums_ = ColumnSums(names_);
    for (width_ = names_.size(); width_ > 0 && names_[width_ - 1].empty();) --width_;
  }
  return sink_.Bind(header, origin);
}

absl::Status RowFilter::AddBlankLine(std::span<const Cell> cells, int64_t line) {
  // A quoted empty cell is how a table of one column writes a missing value.
  if (cells.size() == names_.size() && (cells.size() == 1 || policy_.answers_blank_rows)) {
    return AddRow(cells, line);
  }
  set_apart_ = rows_ > 0 || !head_.empty();
  // An empty line has too few cells to be a row, unless the table has one column.
  if (!policy_.answers || (names_.size() > 1 && cells.size() < 2)) return absl::OkStatus();
  if (!held_.empty() && held_.back().doubt == Doubt::kBlank) {
    ++held_.back().repeats;
    return absl::OkStatus();
  }
  Line blank({}, line, Doubt::kBlank);
  blank.fault.emplace("line ", line, " is blank (remove it, write NA in a cell to have it ",
                      "answered, or pass ", Option("row_options.skip_bad_rows", true), ")");
  return Hold(std::move(blank));
}

bool RowFilter::SkipsNotes() const {
  return origin_.IsCsv() && width_ > 1 && !policy_.answers_every_line;
}

// A word could, unless every row so far starts with a number. A mark could only if some row does.
bool RowFilter::CouldStartARow(std::string_view text) const {
  const unsigned char kind = KindOfStart(text);
  return row_starts_[kind] || kind == '0' || (kind == 'a' && !row_starts_['0']);
}

// Gives kFooter for a line that reads as a note. It is `certain` if no damaged row could read so.
RowFilter::Doubt RowFilter::AsNote(std::span<const Cell> cells, bool& certain) const {
  constexpr int64_t kRowsThatShowSingleWords = 10;
  const bool padded = cells.size() >= width_;  // As a spreadsheet saves a note.
  if (!SkipsNotes() || (padded && !(set_apart_ && width_ > 2 && IsBlank(cells.subspan(1))))) {
    return Doubt::kNone;
  }
  const std::string_view text = Trim(cells[0].text);
  if (text.empty() || IsQuantity(cells[0])) return Doubt::kNone;
  const size_t delimiters = std::ranges::count_if(
      text, [](char byte) { return byte == ',' || byte == ';' || byte == '\t' || byte == '|'; });
  if (delimiters + 1 >= width_) return Doubt::kNone;  // In quotes, or with another delimiter.
  const auto spaces = std::ranges::count(text, ' ');
  const bool phrase = spaces > 0 || text.ends_with(':');
  const bool mark = KindOfStart(text) != 'a' && KindOfStart(text) != '0';
  const bool alone = cells.size() == 1;
  if (!(alone ? phrase || mark || set_apart_ : text.starts_with("# ") || (phrase && set_apart_))) {
    return Doubt::kNone;
  }
  certain = !CouldStartARow(text);
  const bool sentence = text.ends_with(':') || text.find(": ") != std::string_view::npos ||
                        (spaces > 1 && !starts_have_spaces_ && rows_ >= kRowsThatShowSingleWords);
  return certain || set_apart_ || sentence ? Doubt::kFooter : Doubt::kNone;
}

// As where files were joined. The first name may follow a byte-order mark.
bool RowFilter::RepeatsHeader(std::span<const Cell> cells) const {
  const auto trimmed = [](const Cell& cell) { return Trim(cell.text); };
  return std::ranges::equal(cells.subspan(1), std::span(names_).subspan(1), {}, trimmed) &&
         trimmed(cells[0]).ends_with(names_[0]);
}

absl::Status RowFilter::AddBadRow(std::span<const Cell> cells, int64_t place,
                                  const Advice& message) {
  NSNT_RETURN_IF_ERROR(ReleaseHead());
  bool certain = false;
  Line line(cells, place, AsNote(cells, certain));
  line.fault = message;
  if (SkipsNotes() && IsTotalWord(FirstText(cells)) && sums_.HasAnyOf(cells)) {
    line.doubt = Doubt::kLastSum;
  }
  if (certain || (SkipsNotes() && rows_ == 0 && IsRuler(cells))) {
    Skip(cells, place);
    return absl::OkStatus();
  }
  if (line.doubt != Doubt::kNone) return Hold(std::move(line));
  NSNT_RETURN_IF_ERROR(Release(false));
  return sink_.AddBadRow(cells, place, message);
}

absl::Status RowFilter::AddRow(std::span<const Cell> cells, int64_t place) {
  if (policy_.answers && !origin_.IsCsv()) return sink_.AddRow(cells, place);
  if (SkipsNotes() && (RepeatsHeader(cells) || (rows_ == 0 && IsRuler(cells)))) {
    Skip(cells, place);
    return absl::OkStatus();
  }
  if (bool certain = false; AsNote(cells, certain) == Doubt::kFooter) {
    NSNT_RETURN_IF_ERROR(ReleaseHead());
    if (!certain) return Hold({cells, place, Doubt::kFooter});
    Skip(cells, place);
    return absl::OkStatus();
  }
  set_apart_ = false;
  if (head_.empty() && (std::exchange(past_head_, true) || !MayBeUnits(cells))) {
    return Screen(cells, place);
  }
  head_.emplace_back(cells, place);
  return head_.size() < kRowsThatShowUnits ? absl::OkStatus() : ReleaseHead();
}

// Rows that are not in doubt go on in runs, which the sink reads a column at a time.
absl::Status RowFilter::AddColumns(std::span<const PackedColumn> columns, size_t rows,
                                   int64_t first_place) {
  if (policy_.answers) return sink_.AddColumns(columns, rows, first_place);
  size_t start = 0;
  const auto pass_run = [&](size_t end) {
    if (end == start) return absl::OkStatus();
    std::vector<PackedColumn> run;
    run.reserve(columns.size());
    for (const PackedColumn& column : columns) run.push_back(column.Rows(start, end - start));
    return sink_.AddColumns(run, end - start, first_place + static_cast<int64_t>(start));
  };
  std::vector<Cell> cells(columns.size());
  for (size_t row = 0; row < rows; ++row) {
    for (size_t column = 0; column < cells.size(); ++column) cells[column] = columns[column][row];
    if (past_head_ && head_.empty() && held_.empty() && row + 1 < rows &&
        (total_is_label_ ? !IsTotalWord(FirstText(cells))
                         : std::ranges::none_of(cells, MentionsTotal))) {
      Count(cells, sums_.Read(cells));
      continue;
    }
    NSNT_RETURN_IF_ERROR(pass_run(row));
    NSNT_RETURN_IF_ERROR(AddRow(cells, first_place + static_cast<int64_t>(row)));
    start = row + 1;
  }
  return absl::OkStatus();
}

bool RowFilter::MayBeUnits(std::span<const Cell> cells) const {
  for (size_t column = 0; column < cells.size(); ++column) {
    if (!names_[column].empty() && IsQuantity(cells[column])) return false;
  }
  return !policy_.answers;
}

// Units are words above two or more columns of numbers, in a row with no label that comes again.
bool RowFilter::HeadStartsWithUnits() const {
  int units = 0;
  for (size_t column = 0; column < names_.size(); ++column) {
    const auto is_gap = [&](std::string_view text) {
      return settings_.missing.Has(text) || IsGapMark(text) ||
             std::ranges::any_of(settings_.missing_in,
                                 [&](const auto& entry) { return entry.second == text; });
    };
    const std::string_view word = Trim(head_[0].cells[column].first);
    if (is_gap(word) || absl::ascii_isdigit(word[0])) continue;
    int quantities = 0;
    int words = 0;
    for (const Line& line : std::span(head_).subspan(1)) {
      const auto& [text, cell] = line.cells[column];
      if (Trim(text) == word) return false;
      if (IsQuantity({text, cell.number})) {
        ++quantities;
      } else if (!is_gap(Trim(text))) {
        ++words;
      }
    }
    units += quantities > 1 && words == 0 ? 1 : 0;
  }
  return units > 1;
}

absl::Status RowFilter::ReleaseHead() {
  if (head_.empty()) return absl::OkStatus();
  if (HeadStartsWithUnits()) {
    Skip(head_[0].Cells(), head_[0].place);
    head_.erase(head_.begin());
  }
  for (const Line& line : std::exchange(head_, {})) {
    NSNT_RETURN_IF_ERROR(Screen(line.Cells(), line.place));
  }
  return absl::OkStatus();
}

absl::Status RowFilter::Screen(std::span<const Cell> cells, int64_t place) {
  const ColumnSums::Numbers numbers = sums_.Read(cells);
  if (const Doubt doubt = AsTotal(cells, numbers); doubt != Doubt::kNone) {
    set_apart_ = true;
    return Hold({cells, place, doubt});
  }
  NSNT_RETURN_IF_ERROR(Release(false));
  Count(cells, numbers);
  return sink_.AddRow(cells, place);
}

RowFilter::Doubt RowFilter::AsTotal(std::span<const Cell> cells,
                                    const ColumnSums::Numbers& numbers) {
  // The terms that must add up for chance to be ruled out, with and without a word for a total.
  constexpr int64_t kFewestNamedTerms = 2;
  constexpr int64_t kFewestUnnamedTerms = 5;
  if (policy_.answers_every_line || width_ < 2) return Doubt::kNone;
  const std::string_view first = FirstText(cells);
  const bool titled = IsTotalWord(first) && total_words_.insert(FoldText(first)).second;
  const bool mentions =
      !policy_.answers && !total_is_label_ && std::ranges::any_of(cells, MentionsTotal);
  if (policy_.answers && !titled) return Doubt::kNone;
  const ColumnSums::Match match = sums_.Compare(numbers);
  if (!titled && !mentions) {
    return held_.empty() && match.Proves(kFewestUnnamedTerms) ? Doubt::kLastSum : Doubt::kNone;
  }
  const bool proved = match.Proves(kFewestNamedTerms) || (has_totals_ && match.columns > 0) ||
                      (match.columns > 1 && match.misses == 0);
  if (proved && mentions) {
    has_totals_ = true;
    sums_.StartGroup();
    return Doubt::kSum;
  }
  total_is_label_ = total_is_label_ || !has_totals_;
  if (!titled || rows_ < 2) return Doubt::kNone;
  const bool no_row = first == Trim(cells[0].text) &&
                      (!CouldStartARow(first) || (origin_.IsCsv() && IsBlank(cells.subspan(1))));
  if (proved || no_row) return Doubt::kLastSum;
  return policy_.answers ? Doubt::kNone : Doubt::kFalseSum;
}

absl::Status RowFilter::Hold(Line line) {
  if (held_bytes_ > kMostHeldBytes) NSNT_RETURN_IF_ERROR(Release(false));
  held_bytes_ += sizeof(line);
  for (const auto& cell : line.cells) held_bytes_ += sizeof(cell) + cell.first.size();
  held_.push_back(std::move(line));
  return absl::OkStatus();
}

absl::Status RowFilter::Release(bool at_end) {
  if (held_.empty()) return absl::OkStatus();
  held_bytes_ = 0;
  for (const Line& line : std::exchange(held_, {})) {
    const std::vector<Cell> cells = line.Cells();
    if (at_end && line.doubt == Doubt::kFalseSum) {
      return InvalidArgument(origin_.Name(line.place), " starts with ", QuoteText(FirstText(cells)),
                             " but does not add up the rows above it (remove it if it is a total, "
                             "or move it up if it is data)");
    }
    if (at_end || line.doubt == Doubt::kSum) {
      if (line.doubt != Doubt::kBlank) Skip(cells, line.place);
    } else if (line.fault) {
      for (int64_t repeat = 0; repeat < line.repeats; ++repeat) {
        NSNT_RETURN_IF_ERROR(sink_.AddBadRow(cells, line.place, *line.fault));
      }
    } else {
      Count(cells, sums_.Read(cells));
      NSNT_RETURN_IF_ERROR(sink_.AddRow(cells, line.place));
    }
  }
  return absl::OkStatus();
}

absl::Status RowFilter::Finish() {
  NSNT_RETURN_IF_ERROR(ReleaseHead());
  return Release(true);
}

void RowFilter::Count(std::span<const Cell> cells, const ColumnSums::Numbers& numbers) {
  ++rows_;
  sums_.Add(numbers);
  const std::string_view first = cells.empty() ? "" : Trim(cells[0].text);
  if (first.empty() || IsGapMark(first)) return;
  row_starts_[KindOfStart(first)] = true;
  starts_have_spaces_ = starts_have_spaces_ || first.find(' ') != std::string_view::npos;
}

void RowFilter::Skip(std::span<const Cell> cells, int64_t place) {
  if (skipped_++ > 0) return;
  first_skipped_ = origin_.Name(place);
  if (!IsBlank(cells)) absl::StrAppend(&first_skipped_, " (", QuoteText(FirstText(cells)), ")");
}

std::optional<std::string> RowFilter::TakeNotice() {
  const int64_t count = std::exchange(skipped_, 0);
  if (count == 0) return std::nullopt;
  return absl::StrCat(
      "skipped ", first_skipped_,
      count == 1 ? ", which holds" : absl::StrCat(" and ", count - 1, " more, which hold"),
      " notes, units or totals, not data");
}

}  // namespace nsnt
