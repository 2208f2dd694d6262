#include "core/read/not_data.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/data/text.h"
#include "core/read/notation.h"

namespace nsnt {

bool IsBlank(std::span<const Cell> cells) { return FirstText(cells).empty(); }

std::string_view FirstText(std::span<const Cell> cells) {
  for (const Cell& cell : cells) {
    if (const std::string_view text = Trim(cell.text); !text.empty()) return text;
  }
  return {};
}

bool IsNote(std::span<const Cell> cells, size_t width, bool set_apart) {
  if (cells.size() >= width && !set_apart) return false;
  const std::string_view first = Trim(cells[0].text);
  if (first.empty() || ReadNumber(first).Any() || ReadDate(first).Any()) return false;
  const size_t delimiters = std::ranges::count_if(
      first, [](char byte) { return byte == ',' || byte == ';' || byte == '\t' || byte == '|'; });
  if (delimiters + 1 >= width) return false;  // A row in quotes, or with another delimiter.
  const bool prose = first.find(' ') != std::string_view::npos || first.ends_with(':');
  // A spreadsheet pads a note to the table's width.
  if (cells.size() >= width) return prose && width > 2 && IsBlank(cells.subspan(1));
  if (cells.size() > 1) return first.starts_with("# ") || (prose && set_apart);
  return prose || set_apart || absl::ascii_ispunct(first[0]) || absl::ascii_iscntrl(first[0]);
}

bool IsRuler(std::span<const Cell> cells) {
  return FirstText(cells).find("---") != std::string_view::npos &&
         std::ranges::all_of(cells, [](const Cell& cell) {
           return cell.text.find_first_not_of("-+: ") == std::string_view::npos;
         });
}

bool RepeatsHeader(std::span<const Cell> cells, std::span<const std::string> header) {
  // The first name may follow a byte-order mark.
  return cells.size() == header.size() && cells.size() > 1 && cells[0].text.ends_with(header[0]) &&
         std::ranges::equal(cells.subspan(1), header.subspan(1), std::equal_to<>(), &Cell::text);
}

bool IsTotalWord(std::string_view text) {
  constexpr std::array<absl::string_view, 7> kWords = {"total", "totals", "grand total", "sum",
                                                       "summe", "gesamt", "totale"};
  if (text.ends_with(':')) text.remove_suffix(1);
  return std::ranges::any_of(kWords, [&](absl::string_view word) {
    return word.size() == text.size() && absl::EqualsIgnoreCase(word, {text.data(), text.size()});
  });
}

bool MentionsTotal(std::string_view text) {
  return IsTotalWord(text) || FoldText(text).find("total") != std::string::npos;
}

}  // namespace nsnt
