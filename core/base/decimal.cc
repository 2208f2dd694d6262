#include "core/base/decimal.h"

#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <numeric>

namespace nsnt {
namespace {

using Buffer = std::array<char, 64>;

}  // namespace

std::string FormatNumber(double value) {
  const double size = std::abs(value);
  const bool everyday = size == 0 || (size >= 1e-5 && size < 1e15);
  const auto format = everyday ? std::chars_format::fixed : std::chars_format::scientific;
  Buffer text;
  return {text.data(), std::to_chars(text.begin(), text.end(), value, format).ptr};
}

double RoundToDigits(double value, int digits) {
  Buffer text;
  const char* end =
      std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific, digits - 1).ptr;
  double rounded = value;  // Stays so if rounding up overflows.
  std::from_chars(text.data(), end, rounded);
  return rounded;
}

double ShortDecimalBetween(double low, double high) {
  const double middle = std::midpoint(low, high);
  const double slack = high / 4 - low / 4;  // Keeps to the middle half of the gap.
  if (low < 0 && high > 0 && std::abs(middle) <= slack) return 0;
  for (int digits = 1; digits <= std::numeric_limits<double>::max_digits10; ++digits) {
    const double candidate = RoundToDigits(middle, digits);
    if (low < candidate && candidate <= high && std::abs(candidate - middle) <= slack) {
      return candidate;
    }
  }
  return high;  // The two are adjacent doubles.
}

double ShortDecimalNear(double value, double tolerance) {
  if (std::abs(value) <= tolerance) return 0;
  for (int digits = 1; digits < std::numeric_limits<double>::max_digits10; ++digits) {
    const double rounded = RoundToDigits(value, digits);
    if (std::abs(rounded - value) <= tolerance) return rounded;
  }
  return value;
}

}  // namespace nsnt
