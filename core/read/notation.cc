#include "core/read/notation.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "absl/time/civil_time.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "core/data/date.h"
#include "core/data/text.h"

namespace nsnt {
namespace {

template <size_t N>
using Signs = std::array<std::string_view, N>;

constexpr Signs<11> kUnits = {"%", "US$", "R$", "$", "€", "£", "¥", "₹", "₩", "₽", "₺"};
constexpr Signs<2> kMinuses = {"-", "\u2212"};
constexpr Signs<4> kSpaces = {" ", "\u00a0", "\u202f", "\u2009"};
constexpr Signs<2> kApostrophes = {"'", "\u2019"};

bool IsDigit(char byte) { return byte >= '0' && byte <= '9'; }

size_t CountDigits(std::string_view text) {
  return std::ranges::find_if_not(text, IsDigit) - text.begin();
}

std::string_view WithoutMinus(std::string_view text) { return text.substr(text.starts_with('-')); }

// Removes one of `signs` from the front of `text` and returns it.
template <size_t N>
std::string_view Take(std::string_view& text, const Signs<N>& signs) {
  for (const std::string_view sign : signs) {
    if (text.starts_with(sign)) {
      text.remove_prefix(sign.size());
      return sign;
    }
  }
  return {};
}

bool Take(std::string_view& text, std::string_view sign) {
  return !Take(text, Signs<1>{sign}).empty();
}

size_t MoveDigits(std::string_view& text, std::string& plain) {
  const size_t count = CountDigits(text);
  plain += text.substr(0, count);
  text.remove_prefix(count);
  return count;
}

// Moves the whole part to `plain`. Groups have three digits; India's inner ones have two.
bool MoveWholePart(std::string_view& text, std::string_view separator, std::string& plain) {
  const bool zero = text.starts_with('0');
  const size_t first = MoveDigits(text, plain);
  if (zero || first == 0 || first > 3) return true;
  size_t last = 3;
  for (std::string_view used;;) {
    std::string_view rest = text;
    std::string_view mark = Take(rest, Signs<1>{separator});
    if (mark.empty()) mark = Take(rest, kSpaces);
    if (mark.empty()) mark = Take(rest, kApostrophes);
    if (mark.empty() || CountDigits(rest) == 0) return last == 3;
    last = MoveDigits(rest, plain);
    if ((!used.empty() && mark != used) || (last != 3 && (last != 2 || mark != ","))) return false;
    used = mark;
    text = rest;
  }
}

double ParseAll(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() && std::isfinite(value) ? value : kMissing;
}

// What may stand before and after the digits.
struct Affixes {
  int signs = 0;
  int units = 0;
  bool negative = false;
  bool percent = false;

  void TakeFrom(std::string_view& text, bool before_digits) {
    for (size_t size = 0; size != text.size();) {
      size = text.size();
      Take(text, kSpaces);
      if (const std::string_view unit = Take(text, kUnits); !unit.empty()) {
        ++units;
        percent = unit == "%";
      } else if (!Take(text, kMinuses).empty() ||
                 (before_digits && text.ends_with(')') && Take(text, "("))) {
        ++signs;
        negative = true;
      } else if (before_digits && Take(text, "+")) {
        ++signs;
      }
    }
  }
};

double ReadNumberIn(std::string_view text, Way way) {
  const bool bracketed = text.find('(') != std::string_view::npos;
  Affixes affixes;
  affixes.TakeFrom(text, true);
  if (bracketed && text.ends_with(')')) text.remove_suffix(1);
  std::string plain;
  if (!MoveWholePart(text, way == kDecimalPoint ? "," : ".", plain)) return kMissing;
  if (Take(text, way == kDecimalPoint ? "." : ",")) {
    plain += '.';
    MoveDigits(text, plain);
  }
  if (Take(text, "e") || Take(text, "E")) {
    plain += 'e';
    plain += Take(text, Signs<2>{"+", "-"});
    MoveDigits(text, plain);
  }
  affixes.TakeFrom(text, false);
  if (!text.empty() || affixes.signs > 1 || affixes.units > 1) return kMissing;
  if (affixes.percent) plain += "e-2";  // Dividing by 100 would round a second time.
  return affixes.negative ? -ParseAll(plain) : ParseAll(plain);
}

}  // namespace

double ParsePlainNumber(std::string_view text) {
  constexpr size_t kExactDigits = 15;
  const std::string_view digits = WithoutMinus(text);
  if (digits.size() > kExactDigits && CountDigits(digits) == digits.size()) return kMissing;
  return HasLeadingZero(digits) ? kMissing : ParseAll(text);
}

bool CouldBeGrouped(std::string_view text) {
  text = WithoutMinus(text);
  const size_t whole = CountDigits(text);
  return whole >= 1 && whole <= 3 && text[0] != '0' && text.size() == whole + 4 &&
         text[whole] == '.' && CountDigits(text.substr(whole + 1)) == 3;
}

bool HasLeadingZero(std::string_view text) {
  return text.size() > 1 && text[0] == '0' && IsDigit(text[1]);
}

bool HasShortYear(std::string_view text) {
  text = text.substr(0, text.find(':'));
  return std::search_n(text.begin(), text.end(), 4, '0',
                       [](char byte, char) { return IsDigit(byte); }) == text.end();
}

std::string_view UnitSign(std::string_view text) {
  for (const std::string_view unit : kUnits) {
    if (text.find(unit) != std::string_view::npos) return unit == "US$" ? "$" : unit;
  }
  return {};
}

Readings ReadNumber(std::string_view text) {
  if (std::ranges::none_of(text, IsDigit)) return {};
  if (const double plain = ParsePlainNumber(text); !IsMissing(plain)) {
    if (text.find('.') == std::string_view::npos) return {{plain, plain}};
    return {{plain, CouldBeGrouped(text) ? std::round(plain * 1000) : kMissing}};
  }
  return {{ReadNumberIn(text, kDecimalPoint), ReadNumberIn(text, kDecimalComma)}};
}

Readings ReadDate(std::string_view text, std::optional<int> century_start) {
  const int start = century_start.value_or(kUsualCenturyStart);
  return {{ParseDate(text, DateOrder::kDayFirst, start).value_or(kMissing),
           ParseDate(text, DateOrder::kMonthFirst, start).value_or(kMissing)}};
}

std::optional<Advice> CenturyInDoubt(std::string_view text, double days, const Notation& notation) {
  if (notation.century_start || !HasShortYear(text)) return std::nullopt;
  const int64_t year = (absl::CivilDay(1970) + static_cast<int64_t>(days)).year();
  const int64_t now = absl::ToCivilYear(absl::Now(), absl::UTCTimeZone()).year();
  if (year <= now) return std::nullopt;
  return Advice(QuoteText(text), " could be in ", year - 100, " or in ", year, " (pass ",
                Option("read.century_start", static_cast<double>(now - 99)),
                " if no year lies in the future, or ",
                Option("read.century_start", double{kUsualCenturyStart}), " if this one does)");
}

Advice WhyUnitsClash(std::string_view text, std::string_view earlier) {
  return {QuoteText(text), " is in another unit than the ", QuoteText(earlier),
          " above it (convert the column to one currency or unit)"};
}

Advice WhyUnreadable(std::string_view text, FeatureType type, const Readings& readings) {
  const std::string quoted = QuoteText(text);
  if (type == FeatureType::kDate) {
    if (!readings.Any()) return quoted + " is not a date such as 2024-01-31";
    return {quoted,
            readings.Ambiguous() ? " could have its day or its month first"
                                 : " does not fit this table's order of day and month",
            " (pass ",
            Option("read.date_order", "day-first"),
            " or ",
            Option("read.date_order", "month-first"),
            ")"};
  }
  if (!readings.Any()) {
    const bool infinite = FoldText(WithoutMinus(text)).starts_with("inf");
    return quoted + (infinite ? " is not a finite number" : " is not a number");
  }
  return {quoted,
          readings.Ambiguous() ? " could hold a decimal mark or a thousands separator"
                               : " does not fit this table's decimal mark",
          " (pass ",
          Option("read.decimal", "."),
          " or ",
          Option("read.decimal", ","),
          ")"};
}

Advice IfNoValue(bool first_row) {
  return {"list it with ", Option("read.missing_values"), " if it means no value",
          first_row ? ", or remove the row if it holds units" : ""};
}

}  // namespace nsnt
