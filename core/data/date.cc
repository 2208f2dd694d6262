#include "core/data/date.h"

#include <array>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/time/civil_time.h"
#include "absl/time/time.h"
#include "core/base/decimal.h"

namespace nsnt {
namespace {

constexpr int64_t kMicrosPerSecond = 1'000'000;
constexpr int64_t kMicrosPerDay = 86'400 * kMicrosPerSecond;
constexpr absl::CivilDay kEpoch(1970, 1, 1);
constexpr std::array<const char*, 12> kMonths = {"january",   "february", "march",    "april",
                                                 "may",       "june",     "july",     "august",
                                                 "september", "october",  "november", "december"};

// One of a date's three parts.
struct Part {
  int value = 0;
  int digits = 0;  // None for a month's name.
};

// Takes the pieces of a date off the front of a text.
class Scanner {
 public:
  Scanner(std::string_view text, int century_start)
      : rest_(text.data(), text.size()), century_start_(century_start) {}

  // `year` with its century.
  Part InFull(Part year) const {
    if (year.digits != 2) return year;
    return {.value = century_start_ + (year.value + 100 - century_start_ % 100) % 100, .digits = 4};
  }

  bool Done() const { return rest_.empty(); }

  bool Take(absl::string_view word) {
    if (!absl::StartsWithIgnoreCase(rest_, word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  Part Digits(int most) {
    Part part;
    for (; part.digits < most && !Done() && absl::ascii_isdigit(rest_[0]); ++part.digits) {
      part.value = part.value * 10 + (rest_[0] - '0');
      rest_.remove_prefix(1);
    }
    return part;
  }

  std::optional<Part> DatePart() {
    if (const Part part = Digits(4); part.digits > 0) return part;
    for (int month = 0; month < 12; ++month) {
      const absl::string_view name = kMonths[month];
      if (Take(name) || Take(name.substr(0, 3))) return Part{.value = month + 1};
    }
    return std::nullopt;
  }

  // The mark between two parts, or 0.
  char Separator() {
    if (Take(", ") || Take(" ")) return ' ';
    if (Take(". ") || Take(".")) return '.';
    if (Take("-")) return '-';
    return Take("/") ? '/' : 0;
  }

 private:
  absl::string_view rest_;
  int century_start_;
};

std::optional<int64_t> DaysOf(Part year, Part month, Part day) {
  if (year.digits != 4 || year.value == 0) return std::nullopt;
  if (month.digits > 2 || day.digits == 0 || day.digits > 2) return std::nullopt;
  const absl::CivilDay date(year.value, month.value, day.value);
  if (date.month() != month.value || date.day() != day.value) return std::nullopt;
  return date - kEpoch;
}

std::optional<int64_t> ScanDays(Scanner& scanner, DateOrder order) {
  const std::optional<Part> first = scanner.DatePart();
  if (!first) return std::nullopt;
  const char mark = scanner.Separator();
  const std::optional<Part> second = scanner.DatePart();
  const char second_mark = scanner.Separator();
  const std::optional<Part> third = scanner.DatePart();
  if (!second || !third || mark == 0 || second_mark == 0) return std::nullopt;
  const Part last_as_year = scanner.InFull(*third);
  if (first->digits == 0) return DaysOf(last_as_year, *first, *second);
  if (second->digits > 0 && (mark != second_mark || mark == ' ')) return std::nullopt;
  if (first->digits == 4) return DaysOf(*first, *second, *third);
  if (second->digits == 0) return DaysOf(last_as_year, *second, *first);
  // 1.2.10 is a version or a section more often than a date.
  if (mark != '/' && third->digits == 2 && first->digits + second->digits < 4) return std::nullopt;
  return order == DateOrder::kDayFirst ? DaysOf(last_as_year, *second, *first)
                                       : DaysOf(last_as_year, *first, *second);
}

// Minutes ahead of UTC.
std::optional<int> ScanZone(Scanner& scanner) {
  if (scanner.Done() || scanner.Take("Z") || scanner.Take("UTC")) return 0;
  const bool behind = scanner.Take("-");
  if (!behind && !scanner.Take("+")) return std::nullopt;
  const Part hours = scanner.Digits(2);
  scanner.Take(":");
  const Part minutes = scanner.Digits(2);
  if (hours.digits != 2 || hours.value > 23 || minutes.value > 59) return std::nullopt;
  return (behind ? -1 : 1) * (hours.value * 60 + minutes.value);
}

std::optional<int64_t> ScanMicros(Scanner& scanner) {
  if (scanner.Done()) return 0;
  if (!scanner.Take("T") && !scanner.Take(" ") && !scanner.Take(", ") && !scanner.Take(":")) {
    return std::nullopt;
  }
  Part hour = scanner.Digits(2);
  if (hour.digits == 0 || !scanner.Take(":")) return std::nullopt;
  const Part minute = scanner.Digits(2);
  const Part second = scanner.Take(":") ? scanner.Digits(2) : Part{.digits = 2};
  Part micros = scanner.Take(".") ? scanner.Digits(6) : Part{};
  if (micros.digits == 6) scanner.Digits(3);  // Nanoseconds are finer than a double's days.
  for (; micros.digits < 6; ++micros.digits) micros.value *= 10;
  scanner.Take(" ");
  if (const bool afternoon = scanner.Take("PM"); afternoon || scanner.Take("AM")) {
    if (hour.value > 12) return std::nullopt;
    hour.value = hour.value % 12 + (afternoon ? 12 : 0);
  }
  const std::optional<int> zone = ScanZone(scanner);
  if (!zone || minute.digits != 2 || second.digits != 2) return std::nullopt;
  if (hour.value > 23 || minute.value > 59 || second.value > 59) return std::nullopt;
  const int64_t seconds = (hour.value * 60 + minute.value - *zone) * 60 + second.value;
  return seconds * kMicrosPerSecond + micros.value;
}

// `days` and then the time of day, which must end the text.
std::optional<double> WithTime(std::optional<int64_t> days, Scanner& scanner) {
  if (!days) return std::nullopt;
  const std::optional<int64_t> micros = ScanMicros(scanner);
  if (!micros || !scanner.Done()) return std::nullopt;
  return static_cast<double>(*days * kMicrosPerDay + *micros) / static_cast<double>(kMicrosPerDay);
}

// Far from the present, a text such as 4711-03 is a code.
std::optional<double> FirstOfMonth(Part year, Part month) {
  if (year.value < 1800 || year.value > 2200) return std::nullopt;
  const std::optional<int64_t> days = DaysOf(year, month, {.value = 1, .digits = 1});
  return days ? std::optional(static_cast<double>(*days)) : std::nullopt;
}

}  // namespace

std::string FormatDate(double days) {
  constexpr auto kFirst = static_cast<double>(absl::CivilDay(1, 1, 1) - kEpoch);
  constexpr auto kEnd = static_cast<double>(absl::CivilDay(10'000, 1, 1) - kEpoch);
  if (!(days >= kFirst && days < kEnd)) return FormatNumber(days);
  const double whole = std::floor(days);
  const int64_t micros = static_cast<int64_t>(whole) * kMicrosPerDay +
                         std::llround((days - whole) * static_cast<double>(kMicrosPerDay));
  return absl::FormatTime(micros % kMicrosPerDay == 0 ? "%E4Y-%m-%d" : "%E4Y-%m-%dT%H:%M:%E*S",
                          absl::FromUnixMicros(micros), absl::UTCTimeZone());
}

std::optional<double> ParseDate(std::string_view text, DateOrder order, int century_start) {
  Scanner scanner(text, century_start);
  const std::optional<double> date = WithTime(ScanDays(scanner, order), scanner);
  return date ? date : ParseShortDate(text, century_start);
}

std::optional<double> ParseShortDate(std::string_view text, int century_start) {
  Scanner scanner(text, century_start);
  const std::optional<Part> first = scanner.DatePart();
  if (!first) return std::nullopt;
  const char mark = scanner.Separator();
  if (first->digits == 4 && scanner.Take("Q")) {
    const Part quarter = scanner.Digits(1);
    return scanner.Done() ? FirstOfMonth(*first, {.value = 3 * quarter.value - 2}) : std::nullopt;
  }
  std::optional<Part> second = scanner.DatePart();
  bool parted = mark == '-' || mark == '/';
  if (!second && first->digits == 4 && scanner.Take("M")) {
    second = scanner.DatePart();
    parted = true;
  }
  if (!second) return std::nullopt;
  if (!scanner.Done()) {
    if (mark != 0 || second->digits > 0) return std::nullopt;
    return WithTime(DaysOf(scanner.InFull(scanner.Digits(4)), *second, *first), scanner);
  }
  // After a space, as in Mar 15, two digits are as likely a day.
  if (first->digits == 0 && (parted || mark == 0)) second = scanner.InFull(*second);
  const Part year = first->digits == 4 ? *first : *second;
  const Part month = first->digits == 4 ? *second : *first;
  return month.digits == 0 || (parted && month.digits == 2) ? FirstOfMonth(year, month)
                                                            : std::nullopt;
}

}  // namespace nsnt
