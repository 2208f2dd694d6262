// Checks for columns that a model should not learn from.
#ifndef NSNT_CORE_READ_SCREENING_H_
#define NSNT_CORE_READ_SCREENING_H_

#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/table.h"

namespace nsnt {

// Whether a column of numbers names its rows. Distinct whole numbers can as well be prices, so it
// takes a name such as customer_id too.
bool IsNumericIdentifier(std::string_view name, std::span<const double> cells);

// Whether a column names the customer, patient or the like of its rows, some of whom have several.
// Of `feature` it needs only the name and type.
bool IsRepeatedIdentifier(const Feature& feature, std::span<const double> cells);

// Whether many rows hold whole numbers that rise, or fall, from each row to the next.
bool IsInStrictOrder(std::span<const double> cells);

// Whether such a column counts the rows, rather than being a measure that the table is sorted by.
bool CountsRows(std::string_view name, std::span<const double> cells);

// A column of whole numbers, some of which have leading zeros.
struct Padding {
  std::string example;  // The longest of those.
  int64_t rows = 0;
  int64_t padded_rows = 0;
  int64_t distinct = 0;
  double least = HUGE_VAL;
  double greatest = 0;
  bool one_width = true;
};

enum class Padded : uint8_t { kCounts, kCodes, kIdentifiers, kUnclear };

// What a padded column holds, so far as its name and numbers show.
Padded ReadPadding(std::string_view name, const Padding& padding);

// The features from which, each alone, the target follows almost without error.
std::vector<int> FindLeaks(const Dataset& data);

}  // namespace nsnt

#endif  // NSNT_CORE_READ_SCREENING_H_
