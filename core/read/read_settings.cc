#include "core/read/read_settings.h"

#include <algorithm>
#include <initializer_list>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/data/text.h"

namespace nsnt {
namespace {

bool IsOneOf(std::string_view text, std::initializer_list<absl::string_view> words) {
  if (text.empty() || absl::ascii_isdigit(text.back())) return false;
  return std::ranges::any_of(words, [&](absl::string_view word) {
    return absl::EqualsIgnoreCase(word, {text.data(), text.size()});
  });
}

bool IsDefaultWord(std::string_view text) {
  return text.size() <= 4 && IsOneOf(text, {"NA", "N/A", "NaN", "null", "?", "#N/A"});
}

}  // namespace

MissingValues::MissingValues(const std::vector<std::string>& codes)
    : default_words_(std::ranges::count(codes, "") == 0) {
  for (const std::string& code : codes) Add(code);
}

void MissingValues::Add(std::string_view code) {
  code = Trim(code);
  if (code.empty() || std::ranges::binary_search(codes_, code, std::less<>())) return;
  codes_.emplace(std::ranges::lower_bound(codes_, code, std::less<>()), code);
  if (const double number = ParsePlainNumber(code); !IsMissing(number)) {
    numbers_.insert(std::ranges::lower_bound(numbers_, number), number);
  }
}

bool MissingValues::Has(std::string_view text) const {
  return text.empty() || (default_words_ && IsDefaultWord(text)) || HasCode(text);
}

bool MissingValues::HasCode(std::string_view text) const {
  if (std::ranges::binary_search(codes_, text, std::less<>())) return true;
  if (!HasNumbers()) return false;
  double number = ParsePlainNumber(text);
  if (IsMissing(number) || CouldBeGrouped(text)) {
    const Readings readings = ReadNumber(text);  // -999 may be written -999.0 or -999,0.
    number = readings.In(readings.Proof());
  }
  return !IsMissing(number) && Has(number);
}

bool MissingValues::Has(double number) const {
  return IsMissing(number) || std::ranges::binary_search(numbers_, number);
}

bool IsGapMark(std::string_view text) {
  // SAS and Stata number their kinds of gap from .a to .z.
  if (text.size() == 2 && text[0] == '.' && absl::ascii_isalpha(text[1])) return true;
  return IsDefaultWord(text) ||
         IsOneOf(text, {".", "..", "...", ":", "\\N", "None", "<NA>", "NaT", "#DIV/0!", "#VALUE!",
                        "#REF!", "#NAME?", "#NUM!", "#NULL!"});
}

absl::StatusOr<std::vector<MissingValues>> ReadSettings::MissingByColumn(Header& header) const {
  std::vector<MissingValues> by_column(header.size(), missing);
  for (const auto& [name, code] : missing_in) {
    const absl::StatusOr<size_t> column = header.Require(name);
    if (!column.ok()) {
      return InvalidArgument(column.status(), " (check ", Option("read.missing_in"), ")");
    }
    by_column[*column].Add(code);
  }
  return by_column;
}

}  // namespace nsnt
