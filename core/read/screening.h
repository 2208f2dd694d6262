// Checks for columns that a model should not learn from.
#ifndef NSNT_CORE_READ_SCREENING_H_
#define NSNT_CORE_READ_SCREENING_H_

#include <span>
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

// Whether many rows count up in ones from 0 or 1.
bool CountsRows(std::span<const double> cells);

// The features from which, each alone, the target follows almost without error.
std::vector<int> FindLeaks(const Dataset& data);

}  // namespace nsnt

#endif  // NSNT_CORE_READ_SCREENING_H_
