// Dates as days since 1970-01-01 UTC, with the time of day as the fraction.
#ifndef NSNT_CORE_DATA_DATE_H_
#define NSNT_CORE_DATA_DATE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace nsnt {

// Which part comes first in a date such as 01/02/2024.
enum class DateOrder : uint8_t { kDayFirst, kMonthFirst };

// The first of the hundred years in which a two-digit year lies, as in POSIX.
inline constexpr int kUsualCenturyStart = 1969;

// ISO 8601: 2024-01-31, or 2024-01-31T18:30:00 where there is a time, to the microsecond. Up to the
// year 2200, a value of at most eight decimals parses back exactly. Outside the years 1 to 9999 it
// gives the bare number of days.
std::string FormatDate(double days);

// Reads 2024-01-31, 2024/1/31, 31.01.2024, 1/31/24, 31 Jan 2024 or January 31, 2024, then perhaps a
// time such as 18:30, 6:30:15.5 PM or T18:30:00+01:00. A time without a zone is UTC. `order`
// matters only where the text leaves it open. It also reads what ParseShortDate does.
std::optional<double> ParseDate(std::string_view text, DateOrder order,
                                int century_start = kUsualCenturyStart);

// Reads the forms that a code could have too: SAS's 31JAN2024 and 31JAN2024:18:30:00, and as its
// first day a month (2024-01, 2024M01, 01/2024, Jan-2024, Jan-24) or a quarter (2024Q1, 2024-Q1).
std::optional<double> ParseShortDate(std::string_view text, int century_start = kUsualCenturyStart);

}  // namespace nsnt

#endif  // NSNT_CORE_DATA_DATE_H_
