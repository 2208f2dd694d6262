// Numbers and dates as people write them, which can often be read in two ways.
#ifndef NSNT_CORE_READ_NOTATION_H_
#define NSNT_CORE_READ_NOTATION_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/advice.h"
#include "core/data/schema.h"

namespace nsnt {

// One of the two ways to read a number, or one of the two ways to read a date.
using Way = uint8_t;
inline constexpr Way kDecimalPoint = 0;
inline constexpr Way kDecimalComma = 1;
inline constexpr Way kDayFirst = 0;
inline constexpr Way kMonthFirst = 1;

// How a table writes its numbers and its dates, so far as that is known.
struct Notation {
  std::optional<Way> decimal;
  std::optional<Way> date_order;
  std::optional<int> century_start;

  std::optional<Way>& For(FeatureType type) {
    return type == FeatureType::kDate ? date_order : decimal;
  }
};

// The value of one text in each way; missing where that way cannot read it.
struct Readings {
  std::array<double, 2> values = {kMissing, kMissing};

  bool Any() const { return !IsMissing(values[0]) || !IsMissing(values[1]); }
  bool Ambiguous() const { return values[0] < values[1] || values[0] > values[1]; }

  // The way that the text proves, by being readable in that way alone.
  std::optional<Way> Proof() const {
    if (IsMissing(values[0]) == IsMissing(values[1])) return std::nullopt;
    return IsMissing(values[0]) ? 1 : 0;
  }

  // The value in `way`. Without one, missing unless both ways agree.
  double In(std::optional<Way> way) const {
    if (way) return values[*way];
    return values[0] == values[1] ? values[0] : kMissing;
  }
};

// A finite number as a program writes it, or else missing. What the value would not keep is
// refused too: leading zeros, and whole numbers too long for a double.
double ParsePlainNumber(std::string_view text);

// Whether the plain number `text` could be a whole one with a thousands point, as 1.234 could.
bool CouldBeGrouped(std::string_view text);

bool HasLeadingZero(std::string_view text);

// Whether the date `text` leaves out its century.
bool HasShortYear(std::string_view text);

// The percent or currency sign in `text`; empty without one.
std::string_view UnitSign(std::string_view text);

// Reads thousands separators, currency signs, percentages (12% is 0.12), and negatives written as
// (5) or 5-. Infinities are not numbers.
Readings ReadNumber(std::string_view text);

Readings ReadDate(std::string_view text, std::optional<int> century_start = std::nullopt);

// The error for a date whose two-digit year was read as one in the future, without being told so.
std::optional<Advice> CenturyInDoubt(std::string_view text, double days, const Notation& notation);

// The error for a number whose sign, such as $, is not the `earlier` one of its column.
Advice WhyUnitsClash(std::string_view text, std::string_view earlier);

// Why `text`, with these readings, gives no value of `type`, and which flag may settle it.
Advice WhyUnreadable(std::string_view text, FeatureType type, const Readings& readings);

// What to do about a word among numbers or dates. In the `first_row` it may be a unit.
Advice IfNoValue(bool first_row);

}  // namespace nsnt

#endif  // NSNT_CORE_READ_NOTATION_H_
