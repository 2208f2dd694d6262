#include "core/explain/rule_text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/decimal.h"
#include "core/data/date.h"

namespace nsnt {
namespace {

using Kind = Condition::Kind;

constexpr std::array<std::string_view, 9> kKeywords = {"always",  "and", "days", "in",     "is",
                                                       "missing", "not", "or",   "present"};

bool IsPlainWord(std::string_view text) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.';
  };
  return !text.empty() && text.front() != '-' && text.front() != '.' &&
         std::ranges::all_of(text, is_plain) && std::ranges::count(kKeywords, text) == 0;
}

std::string Quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (absl::ascii_iscntrl(c)) {
      absl::StrAppend(&quoted, "\\u", absl::Hex(c, absl::kZeroPad4));
      continue;
    }
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + '"';
}

std::string InputText(const Feature& feature, const Term& term) {
  std::string name = NameText(feature.name);
  switch (term.kind) {
    case Term::Kind::kValue:
      return feature.type == FeatureType::kDate ? absl::StrCat("days(", name, ")") : name;
    case Term::Kind::kCategory:
      return absl::StrCat("[", name, " = ", CellText(feature, term.category), "]");
    case Term::Kind::kCode:
      return absl::StrCat("[", name, " = ", FormatNumber(term.codes.front()), "]");
    case Term::Kind::kMissing:
      return absl::StrCat("[", name, " is missing]");
  }
  std::abort();
}

std::string SumText(const Schema& schema, std::string start, const std::vector<Term>& terms) {
  for (const Term& term : terms) {
    AppendProduct(term.coefficient, InputText(schema.features[term.feature], term), start);
  }
  return start.empty() ? "0" : start;
}

std::string CodesText(const Feature& feature, const std::vector<double>& codes, bool in) {
  const std::string list = absl::StrJoin(
      codes, ", ", [](std::string* text, double code) { *text += FormatNumber(code); });
  const std::string name = NameText(feature.name);
  if (codes.size() == 1) return absl::StrCat(name, in ? " = " : " != ", list);
  return absl::StrCat(name, in ? " in {" : " not in {", list, "}");
}

std::string IfMissingText(const Schema& schema, const std::vector<Term>& terms) {
  const std::string fills = FillsText(schema, terms);
  std::string codes;
  for (const Term& term : terms) {
    if (term.IsIndicator() || term.codes.empty()) continue;
    absl::StrAppend(&codes, codes.empty() ? "; also if " : ", ",
                    CodesText(schema.features[term.feature], term.codes, true));
  }
  return fills.empty() ? "" : absl::StrCat(" (if missing: ", fills, codes, ")");
}

std::string RangeText(const Feature& feature, const Condition& range) {
  const std::string name = NameText(feature.name);
  if (range.HasLower() && range.HasUpper()) {
    return absl::StrCat(CellText(feature, range.lower), " <= ", name, " < ",
                        CellText(feature, range.upper));
  }
  if (range.HasLower()) return absl::StrCat(name, " >= ", CellText(feature, range.lower));
  if (range.HasUpper()) return absl::StrCat(name, " < ", CellText(feature, range.upper));
  return absl::StrCat(name, " is present");
}

std::string CategoriesText(const Feature& feature, const Condition& condition) {
  const bool in = condition.kind == Kind::kIn;
  const std::string name = NameText(feature.name);
  const std::string labels =
      absl::StrJoin(condition.categories, ", ",
                    [&](std::string* text, int category) { *text += CellText(feature, category); });
  if (condition.categories.size() == 1) return absl::StrCat(name, in ? " = " : " != ", labels);
  return absl::StrCat(name, in ? " in {" : " not in {", labels, "}");
}

// A range or a gap, with its exceptions.
std::string NumberTestText(const Feature& feature, const Condition& condition) {
  std::string text;
  const std::vector<double> failing = condition.Exceptions(false);
  if (condition.kind == Kind::kMissing) {
    if (condition.missing) text = NameText(feature.name) + " is missing";
  } else if (condition.HasLower() || condition.HasUpper() || failing.empty()) {
    text = RangeText(feature, condition);
  }
  if (!failing.empty())
    absl::StrAppend(&text, text.empty() ? "" : " and ", CodesText(feature, failing, false));
  const std::vector<double> passing = condition.Exceptions(true);
  if (!passing.empty())
    absl::StrAppend(&text, text.empty() ? "" : " or ", CodesText(feature, passing, true));
  return text;
}

bool AddsMissing(const Condition& condition) {
  return condition.missing && condition.kind != Kind::kMissing;
}

}  // namespace

std::string NameText(std::string_view name) {
  return IsPlainWord(name) && !absl::ascii_isdigit(name.front()) ? std::string(name) : Quoted(name);
}

std::string LabelText(std::string_view label) {
  return IsPlainWord(label) ? std::string(label) : Quoted(label);
}

std::string ExactDateText(double days) {
  std::string text = FormatDate(days);
  return ParseDate(text, DateOrder::kDayFirst) == days ? text : "";
}

std::string CellText(const Feature& feature, double cell) {
  if (IsMissing(cell)) return "missing";
  if (feature.IsCategorical()) {
    if (cell == kUnseenCategory) return "(unseen)";
    return LabelText(feature.categories[static_cast<size_t>(cell)]);
  }
  std::string date = feature.type == FeatureType::kDate ? ExactDateText(cell) : "";
  return date.empty() ? FormatNumber(cell) : date;
}

std::string TestText(const Schema& schema, const Condition& condition) {
  switch (condition.kind) {
    case Kind::kRange:
    case Kind::kMissing:
      return NumberTestText(schema.features[condition.feature], condition);
    case Kind::kIn:
    case Kind::kNotIn:
      return CategoriesText(schema.features[condition.feature], condition);
    case Kind::kSum:
      return absl::StrCat(SumText(schema, "", *condition.terms),
                          condition.HasLower() ? " >= " : " < ",
                          FormatNumber(condition.HasLower() ? condition.lower : condition.upper));
  }
  std::abort();
}

std::string FillsText(const Schema& schema, const std::vector<Term>& terms) {
  std::vector<std::string> fills;
  for (const Term& term : terms) {
    if (term.IsIndicator()) continue;
    const Feature& feature = schema.features[term.feature];
    fills.push_back(absl::StrCat(NameText(feature.name), " = ", CellText(feature, term.fill)));
  }
  return absl::StrJoin(fills, ", ");
}

std::string ConditionText(const Schema& schema, const Condition& condition) {
  const std::string test = TestText(schema, condition);
  if (condition.kind == Kind::kSum) return test + IfMissingText(schema, *condition.terms);
  return test + (AddsMissing(condition) ? " or missing" : "");
}

std::string RuleText(const Schema& schema, std::span<const Condition> conditions) {
  if (conditions.empty()) return "always";
  return absl::StrJoin(conditions, " and ", [&](std::string* text, const Condition& condition) {
    const bool bracket =
        conditions.size() > 1 && (AddsMissing(condition) || !condition.exceptions.empty());
    absl::StrAppend(text, bracket ? "(" : "", ConditionText(schema, condition), bracket ? ")" : "");
  });
}

std::string FormulaText(const Schema& schema, const Formula& formula) {
  const auto bounded = [&](double score) {
    return FormatNumber(std::min(formula.upper, std::max(formula.lower, score)));
  };
  if (formula.terms.empty()) return bounded(formula.intercept);
  std::string text = SumText(schema, FormatNumber(formula.intercept), formula.terms) +
                     IfMissingText(schema, formula.terms);
  if (std::isfinite(formula.lower) || std::isfinite(formula.upper)) {
    absl::StrAppend(&text, ", clamped to [", FormatNumber(formula.lower), ", ",
                    FormatNumber(formula.upper), "]");
  }
  return text;
}

void AppendProduct(double coefficient, std::string_view input, std::string& text) {
  if (text.empty()) {
    text = FormatNumber(coefficient);
  } else {
    absl::StrAppend(&text, coefficient < 0 ? " - " : " + ", FormatNumber(std::abs(coefficient)));
  }
  text.append("*").append(input);
}

}  // namespace nsnt
