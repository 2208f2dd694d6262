#include "core/explain/sql.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/decimal.h"
#include "core/explain/card.h"
#include "core/explain/rule_text.h"

namespace nsnt {
namespace {

using Kind = Condition::Kind;

std::string Quoted(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char c : text) quoted.append(c == quote ? 2 : 1, c);
  return quoted + quote;
}

// The column as the number that the model reads.
std::string Numeric(const Feature& feature) {
  std::string column = SqlIdentifier(feature.name);
  if (feature.type != FeatureType::kDate) return column;
  return absl::StrCat("(julianday(", column, ") - 2440587.5)");
}

std::string Input(const Feature& feature, const Term& term) {
  const auto indicator = [&](const std::string& test) {
    return absl::StrCat("CASE WHEN ", SqlIdentifier(feature.name), test, " THEN 1 ELSE 0 END");
  };
  switch (term.kind) {
    case Term::Kind::kValue:
      return absl::StrCat("COALESCE(", Numeric(feature), ", ", FormatNumber(term.fill), ")");
    case Term::Kind::kCategory:
      return indicator(" = " + SqlText(feature.categories[term.category]));
    case Term::Kind::kMissing:
      return indicator(" IS NULL");
  }
  std::abort();
}

std::string Sum(const Schema& schema, std::string start, const std::vector<Term>& terms) {
  for (const Term& term : terms) {
    AppendProduct(term.coefficient, Input(schema.features[term.feature], term), start);
  }
  return start.empty() ? "0" : start;
}

std::string Comparison(const Feature& feature, const char* relation, double bound) {
  std::string date = feature.type == FeatureType::kDate ? ExactDateText(bound) : "";
  if (date.empty()) return absl::StrCat(Numeric(feature), relation, FormatNumber(bound));
  std::ranges::replace(date, 'T', ' ');
  return absl::StrCat(SqlIdentifier(feature.name), relation, SqlText(date));
}

// The test of a value that is present.
std::string ValueTest(const Feature& feature, const Condition& condition) {
  const std::string column = SqlIdentifier(feature.name);
  if (condition.kind == Kind::kRange) {
    std::vector<std::string> bounds;
    if (condition.HasLower()) bounds.push_back(Comparison(feature, " >= ", condition.lower));
    if (condition.HasUpper()) bounds.push_back(Comparison(feature, " < ", condition.upper));
    return bounds.empty() ? column + " IS NOT NULL" : absl::StrJoin(bounds, " AND ");
  }
  if (condition.categories.empty()) return "1 = 0";
  const std::string labels = absl::StrJoin(
      condition.categories, ", ",
      [&](std::string* text, int category) { *text += SqlText(feature.categories[category]); });
  return absl::StrCat(column, condition.kind == Kind::kIn ? " IN (" : " NOT IN (", labels, ")");
}

std::string Test(const Schema& schema, const Condition& condition) {
  if (condition.kind == Kind::kSum) {
    return absl::StrCat(Sum(schema, "", *condition.terms), condition.HasLower() ? " >= " : " < ",
                        FormatNumber(condition.HasLower() ? condition.lower : condition.upper));
  }
  const Feature& feature = schema.features[condition.feature];
  std::string is_null = SqlIdentifier(feature.name) + " IS NULL";
  if (condition.kind == Kind::kMissing) return is_null;
  std::string test = ValueTest(feature, condition);
  return condition.missing ? absl::StrCat("(", test, " OR ", is_null, ")") : test;
}

// The straight piece of a curve between two knots at different places.
std::string Piece(const Feature& feature, Curve::Knot from, Curve::Knot to) {
  std::string sql = FormatNumber(from.points);
  if (to.points == from.points) return sql;
  const std::string past = absl::StrCat("(", Numeric(feature), from.at < 0 ? " + " : " - ",
                                        FormatNumber(std::abs(from.at)), ")");
  AppendProduct((to.points - from.points) / (to.at - from.at), past, sql);
  return sql;
}

}  // namespace

std::string SqlIdentifier(std::string_view name) { return Quoted(name, '"'); }

std::string SqlText(std::string_view text) { return Quoted(text, '\''); }

std::string SqlPredicate(const Schema& schema, std::span<const Condition> conditions) {
  if (conditions.empty()) return "1 = 1";
  return absl::StrJoin(conditions, " AND ", [&](std::string* text, const Condition& condition) {
    *text += Test(schema, condition);
  });
}

std::string SqlFormula(const Schema& schema, const Formula& formula) {
  if (formula.terms.empty()) {
    const std::string constant = FormulaText(schema, formula);
    return constant.starts_with('-') ? absl::StrCat("(", constant, ")") : constant;
  }
  const std::string sum = Sum(schema, FormatNumber(formula.intercept), formula.terms);
  // CASE, since databases disagree on the names of LEAST and GREATEST.
  std::string clamps;
  const auto add_clamp = [&](const char* relation, double bound) {
    if (!std::isfinite(bound)) return;
    const std::string number = FormatNumber(bound);
    absl::StrAppend(&clamps, " WHEN ", sum, relation, number, " THEN ", number);
  };
  add_clamp(" < ", formula.lower);
  add_clamp(" > ", formula.upper);
  if (clamps.empty()) return absl::StrCat("(", sum, ")");
  return absl::StrCat("CASE", clamps, " ELSE ", sum, " END");
}

std::string SqlCurve(const Feature& feature, const Curve& curve) {
  std::string sql = "CASE";
  const auto add_case = [&](const std::string& test, const std::string& points) {
    absl::StrAppend(&sql, "\n    WHEN ", test, " THEN ", points);
  };
  add_case(SqlIdentifier(feature.name) + " IS NULL", FormatNumber(curve.missing_points));
  for (const CategoryGroup& group : GroupsOf(curve)) {
    if (group.points == curve.unseen_points) continue;
    add_case(ValueTest(feature, {.kind = Kind::kIn, .categories = group.categories}),
             FormatNumber(group.points));
  }
  const std::vector<Curve::Knot>& knots = curve.knots;
  for (size_t i = 0; i < knots.size(); ++i) {
    if (i > 0 && knots[i].at == knots[i - 1].at) continue;
    add_case(Comparison(feature, " < ", knots[i].at),
             i == 0 ? FormatNumber(knots[0].points) : Piece(feature, knots[i - 1], knots[i]));
  }
  const double otherwise = knots.empty() ? curve.unseen_points : knots.back().points;
  return absl::StrCat(sql, "\n    ELSE ", FormatNumber(otherwise), "\n  END");
}

}  // namespace nsnt
