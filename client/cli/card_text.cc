#include "client/cli/card_text.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/model_text.h"
#include "client/cli/rule_text.h"
#include "client/cli/text.h"
#include "core/base/decimal.h"
#include "core/base/json.h"
#include "core/data/date.h"

namespace nsnt::cli {
namespace {

struct PointsLine {
  double points = 0;
  std::string what;
};

std::string ExactPoints(double points) { return (points > 0 ? "+" : "") + FormatNumber(points); }

// Whether the curve is flat between jumps.
bool IsStepped(const v1::ScorecardCurve& curve) {
  const auto slopes = [](const v1::CurveKnot& from, const v1::CurveKnot& to) {
    return from.value() != to.value() && from.points() != to.points();
  };
  return std::ranges::adjacent_find(curve.knots(), slopes) == curve.knots().end();
}

std::vector<PointsLine> BandLines(const v1::ScorecardCurve& curve, bool date) {
  if (curve.knots().empty()) return {};
  std::vector<PointsLine> lines;
  double points = curve.knots(0).points();
  std::string from;
  for (const v1::CurveKnot& knot : curve.knots()) {
    if (knot.points() == points) continue;
    const std::string edge = date ? FormatDate(knot.value()) : FormatNumber(knot.value());
    lines.push_back({points, absl::StrCat(from, from.empty() ? "" : " to ",
                                          date ? "before " : "under ", edge)});
    points = knot.points();
    from = edge;
  }
  lines.push_back({points, from.empty() ? "any value" : from + (date ? " or later" : " or more")});
  return lines;
}

std::vector<PointsLine> KnotLines(const v1::ScorecardCurve& curve, bool date) {
  const auto& knots = curve.knots();
  std::vector<PointsLine> lines;
  lines.reserve(knots.size());
  for (int i = 0; i < knots.size(); ++i) {
    const bool last = i + 1 == knots.size();
    std::string value = date ? FormatDate(knots[i].value()) : FormatNumber(knots[i].value());
    if (!last && knots[i + 1].value() == knots[i].value()) {
      value = absl::StrCat(i == 0 ? "" : "just ", date ? "before " : "under ", value);
    } else if (i == 0) {
      value += date ? " or earlier" : " or less";
    } else if (last) {
      value += date ? " or later" : " or more";
    }
    lines.push_back({knots[i].points(), std::move(value)});
  }
  return lines;
}

// Quotes a label that could pass for several, or for one of the lines in brackets.
void AddListedLabel(std::string* text, const std::string& label) {
  *text += label.find_first_of(",(\"") == std::string::npos ? label : JsonString(label);
}

std::string CurveTable(const v1::ScorecardCurve& curve, const v1::Schema& schema) {
  std::vector<PointsLine> lines =
      (IsStepped(curve) ? BandLines : KnotLines)(curve, IsDate(schema, curve.feature()));
  for (const v1::CurveKnot& code : curve.codes()) {
    lines.push_back({code.points(), absl::StrCat("(code ", FormatNumber(code.value()), ")")});
  }
  for (const v1::CategoryGroup& group : curve.groups()) {
    lines.push_back({group.points(), absl::StrJoin(group.categories(), ", ", AddListedLabel)});
  }
  if (curve.has_unseen_points()) lines.push_back({curve.unseen_points(), "(any other label)"});
  lines.push_back({curve.missing_points(), "(missing)"});

  size_t width = 0;
  for (const PointsLine& line : lines) width = std::max(width, ExactPoints(line.points).size());
  const std::string label =
      schema.classes_size() > 2 ? absl::StrCat(", for score(", curve.class_name(), ")") : "";
  std::string text = Paragraph(curve.feature() + label, kSection);
  for (const PointsLine& line : lines) {
    const std::string points = ExactPoints(line.points);
    const size_t indent = kDetail + width + 2;
    text += Paragraph(HasLogLink(schema) ? Multiplier(line.points) + "  " + line.what : line.what,
                      indent)
                .replace(kDetail, points.size(), points);
  }
  return text;
}

std::string CardIntroduction(const v1::GetModelResponse& model) {
  const v1::Schema& schema = model.schema();
  const std::string sum =
      HasLogLink(schema)          ? "The logarithm of a row's predicted " + RateName(schema)
      : schema.classes().empty()  ? "A row's predicted " + schema.target()
      : schema.classes_size() > 2 ? "A row's score for each class"
                                  : absl::StrCat("A row's score for ", schema.target(), " = ",
                                                 model.decision().positive_class());
  return Paragraph(
      sum +
      " is the sum of the points of each column below and of the one rule that it "
      "meets. " +
      (std::ranges::all_of(model.scorecard().curves(), IsStepped)
           ? ""
           : "Between two listed values, a column's points follow a straight line. ") +
      "A column that is not listed adds none." +
      (HasLogLink(schema) ? " Beside the points is what they multiply the prediction by." : ""));
}

std::string RulePoints(const v1::Rule& rule, const v1::GetModelResponse& model) {
  std::vector<std::string> points;
  for (const v1::RuleFormula& formula : rule.formulas()) {
    const std::string base = " (a base of " + Rounded(std::exp(formula.intercept())) + ")";
    points.push_back(ExactPoints(formula.intercept()) + (HasLogLink(model.schema()) ? base : "") +
                     (rule.formulas_size() > 1 ? " for " + formula.class_name() : ""));
  }
  return absl::StrCat(
      Paragraph(absl::StrCat("Rule ", rule.id(), " adds ", absl::StrJoin(points, ", "),
                             rule.conditions().empty() ? ":" : " when:"),
                kSection),
      ConditionsText(rule, model), WeightsText(rule));
}

}  // namespace

std::string CardText(const v1::GetModelResponse& model, const std::vector<v1::Rule>& rules) {
  std::string text = CardIntroduction(model);
  for (const v1::ScorecardCurve& curve : model.scorecard().curves()) {
    text += "\n" + CurveTable(curve, model.schema());
  }
  for (const v1::Rule& rule : rules) text += "\n" + RulePoints(rule, model);
  if (rules.empty() || rules.front().link().empty()) return text;
  return absl::StrCat(text, "\n", Paragraph("From the score to the prediction:", kSection),
                      LinkAndDecisionText(rules.front()));
}

}  // namespace nsnt::cli
