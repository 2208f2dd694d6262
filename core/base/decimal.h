// Numbers that people read and that parse back to the stored value, whatever the locale.
#ifndef NSNT_CORE_BASE_DECIMAL_H_
#define NSNT_CORE_BASE_DECIMAL_H_

#include <string>

namespace nsnt {

// The shortest text that parses back to exactly `value`. Everyday magnitudes have no exponent.
std::string FormatNumber(double value);

// The double nearest to `value` rounded to `digits` significant decimal digits.
double RoundToDigits(double value, int digits);

// A short decimal t near the middle of the gap, with low < t <= high. Both are finite, low < high.
double ShortDecimalBetween(double low, double high);

// The number with the fewest significant digits that is within `tolerance` of `value`.
double ShortDecimalNear(double value, double tolerance);

}  // namespace nsnt

#endif  // NSNT_CORE_BASE_DECIMAL_H_
