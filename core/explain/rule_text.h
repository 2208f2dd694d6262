// Rules and formulas as text. docs/explanations.md gives the grammar, which is exact: the text
// alone determines what the model does.
#ifndef NSNT_CORE_EXPLAIN_RULE_TEXT_H_
#define NSNT_CORE_EXPLAIN_RULE_TEXT_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/schema.h"
#include "core/model/condition.h"
#include "core/tree/tree.h"

namespace nsnt {

// A feature's name, or a category or class: bare if it is one plain word, else as a JSON string.
std::string NameText(std::string_view name);
std::string LabelText(std::string_view label);

// The ISO form of `days` if that parses back to it, else empty.
std::string ExactDateText(double days);

// A cell of `feature`: a number, date or category, or "missing" or "(unseen)".
std::string CellText(const Feature& feature, double cell);

// `30 <= age < 45 or missing`, `region in {north, west}`, `0.4*income - 1.2*debt >= 310 (if ...)`.
std::string ConditionText(const Schema& schema, const Condition& condition);

// Two parts of that text: its start, without "or missing" or the values filled in; and those
// values, as in `income = 52000, debt = 0`.
std::string TestText(const Schema& schema, const Condition& condition);
std::string FillsText(const Schema& schema, const std::vector<Term>& terms);

// The conditions joined by "and", or "always".
std::string RuleText(const Schema& schema, std::span<const Condition> conditions);

// `2 + 0.4*income - 3*[region = north] (if missing: income = 50), clamped to [1, 90]`.
std::string FormulaText(const Schema& schema, const Formula& formula);

// Appends the signed product to the weighted sum `text`.
void AppendProduct(double coefficient, std::string_view input, std::string& text);

}  // namespace nsnt

#endif  // NSNT_CORE_EXPLAIN_RULE_TEXT_H_
