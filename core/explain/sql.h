// Rules and formulas as SQL, over columns named for the features. Names and categories are always
// quoted. It is standard SQL, except that a date in a sum or curve needs SQLite's julianday().
#ifndef NSNT_CORE_EXPLAIN_SQL_H_
#define NSNT_CORE_EXPLAIN_SQL_H_

#include <span>
#include <string>
#include <string_view>

#include "core/curve/curve.h"
#include "core/data/schema.h"
#include "core/explain/condition.h"
#include "core/tree/tree.h"

namespace nsnt {

// A quoted column name, and a quoted text.
std::string SqlIdentifier(std::string_view name);
std::string SqlText(std::string_view text);

// A predicate that is true for just the rows that meet every condition. For the rest it is false or
// NULL, which WHERE and CASE WHEN treat alike.
std::string SqlPredicate(const Schema& schema, std::span<const Condition> conditions);

// The value of `formula`, clamp included. It is never NULL, and needs no brackets as an operand.
std::string SqlFormula(const Schema& schema, const Formula& formula);

// The points of `curve` for the column of `feature`, likewise.
std::string SqlCurve(const Feature& feature, const Curve& curve);

}  // namespace nsnt

#endif  // NSNT_CORE_EXPLAIN_SQL_H_
