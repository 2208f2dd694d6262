#include "client/cli/rule_text.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/cli/model_text.h"
#include "client/cli/text.h"
#include "core/base/decimal.h"

namespace nsnt::cli {
namespace {

std::string Range(const v1::Interval& interval, std::string (*format)(double)) {
  return absl::StrCat(format(interval.lower()), " to ", format(interval.upper()));
}

TextRow TermRow(const v1::RuleTerm& term, const v1::Schema& schema) {
  TextRow row = {"", term.coefficient() < 0 ? "-" : "+",
                 FormatNumber(std::abs(term.coefficient()))};
  if (term.has_fill()) {
    row.push_back((IsDate(schema, term.feature()) ? "× days from 1970 to " : "× ") +
                  term.feature());
    row.push_back(absl::StrCat("(", FormatNumber(term.fill()), " if missing)"));
  } else {
    row.push_back(absl::StrCat("if ", term.feature(), " is ",
                               term.has_category() ? term.category() : "missing"));
  }
  return row;
}

// A term a line.
std::string EquationText(const std::string& name, const v1::RuleFormula& formula,
                         const v1::Schema& schema) {
  std::vector<TextRow> rows = {{name, "=", FormatNumber(formula.intercept())}};
  for (const v1::RuleTerm& term : formula.terms()) rows.push_back(TermRow(term, schema));
  std::string text = Tabulate(rows, "l", kDetail);
  if (!formula.has_lower() && !formula.has_upper()) return text;
  const auto bound = [](bool set, double value) { return set ? FormatNumber(value) : "no limit"; };
  return text + Paragraph(absl::StrCat("kept between ", bound(formula.has_lower(), formula.lower()),
                                       " and ", bound(formula.has_upper(), formula.upper())),
                          kDetail);
}

std::string TrialText(const v1::TreatmentEffect& effect, const v1::Schema& schema) {
  const v1::Interval& interval = effect.interval();
  const bool unclear = interval.lower() <= 0 && interval.upper() >= 0;
  const auto format = schema.classes().empty() ? Signed : Points;
  return Paragraph(
      absl::StrCat("The effect is the average for such rows, from ",
                   Count(effect.treated_rows(), "row"), " with ", schema.treatment(), " = ",
                   schema.treated_arm(), " and ", Count(effect.control_rows(), "row"), " with ",
                   schema.treatment(), " = ", schema.control_arm(), ". Its 95% interval is ",
                   Range(interval, format), " (standard error ",
                   format(effect.standard_error()).substr(effect.standard_error() > 0 ? 1 : 0), ")",
                   unclear ? ", so there may be no effect at all." : "."),
      kSection);
}

}  // namespace

std::string ConditionsText(const v1::Rule& rule) {
  if (rule.conditions().empty()) {
    return Paragraph(rule.text() == "always" ? "no conditions: it is the only rule" : rule.text(),
                     kDetail);
  }
  std::string text;
  for (const v1::RuleCondition& condition : rule.conditions()) {
    const size_t fills =
        condition.terms().empty() ? std::string::npos : condition.text().rfind(" (if missing: ");
    text += Paragraph("• " + condition.text().substr(0, fills), kDetail - 2, kDetail);
    if (fills != std::string::npos)
      text += Paragraph(condition.text().substr(fills + 1), kDetail + 2);
  }
  return text;
}

std::string FormulaText(const v1::Rule& rule, const v1::Schema& schema,
                        const std::string& only_class) {
  const auto has_terms = [](const v1::RuleFormula& formula) { return !formula.terms().empty(); };
  const bool constant =
      !rule.formulas().empty() && std::ranges::none_of(rule.formulas(), has_terms);
  if (constant || rule.formula().empty()) return "";
  const bool several = rule.formulas_size() > 1;
  std::string text = Paragraph(several ? "The rule's formulas give each class a score:"
                                       : "The rule's formula gives the prediction exactly:",
                               kSection);
  for (const v1::RuleFormula& formula : rule.formulas()) {
    if (several && !only_class.empty() && formula.class_name() != only_class) continue;
    const std::string name = schema.classes().empty() ? schema.target() : "score";
    text += EquationText(several ? "score(" + formula.class_name() + ")" : name, formula, schema);
  }
  if (several && !only_class.empty()) {
    text += Paragraph("(nsnt rules shows the other classes' formulas)", kDetail);
  }
  // The lines past those in `formulas` say how scores become probabilities and a class.
  const std::vector<std::string> lines = absl::StrSplit(rule.formula(), '\n');
  for (size_t line = rule.formulas_size(); line < lines.size(); ++line) {
    text += Paragraph(lines[line], kDetail, kDetail + 2);
  }
  return text;
}

std::string EvidenceText(const v1::Rule& rule, const v1::Schema& schema, int output) {
  if (rule.evidence().has_effect()) return TrialText(rule.evidence().effect(), schema);
  std::string text = absl::StrCat("The rule covers ", Count(rule.support(), "training row"), ".");
  const v1::Outcome& outcome = rule.evidence().outcome();
  if (output >= outcome.means_size()) return Paragraph(text, kSection);
  const bool same_rows =
      outcome.sample() == v1::SAMPLE_TRAINING || outcome.sample() == v1::SAMPLE_ESTIMATION;
  const std::string rows =
      same_rows ? "them" : SampleRows(outcome.rows(), outcome.sample()) + " under it";
  const bool classes = !schema.classes().empty();
  if (classes) {
    absl::StrAppend(&text, " Of ", rows, ", ", Percent(outcome.means(output)), " really had ",
                    schema.target(), " = ", schema.classes(output));
  } else {
    absl::StrAppend(&text, " In ", rows, ", ", schema.target(),
                    outcome.rows() == 1 ? " really was " : " really averaged ",
                    Rounded(outcome.means(output)));
  }
  if (output < outcome.intervals_size()) {
    absl::StrAppend(&text, " (95% interval ",
                    Range(outcome.intervals(output), classes ? Percent : Rounded), ")");
  }
  return Paragraph(text + ".", kSection);
}

std::string TypicalText(const v1::LeafEvidence& evidence, const v1::Schema& schema, int output) {
  const auto format = schema.classes().empty() ? Rounded : Percent;
  std::string typical = format(evidence.typical_outputs(output));
  if (output >= evidence.output_ranges_size()) return typical;
  const v1::Interval& range = evidence.output_ranges(output);
  if (format(range.lower()) == format(range.upper())) return typical;
  return absl::StrCat(typical, " on average (", Range(range, format), ")");
}

std::string EffectText(double effect, const v1::Schema& schema) {
  return absl::StrCat(
      schema.treatment(), " = ", schema.treated_arm(), " changes ", OutcomeName(schema), " by ",
      schema.classes().empty() ? Signed(effect) : Points(effect) + " percentage points");
}

std::string RulesHeading(const v1::GetModelResponse& model) {
  return Paragraph(absl::StrCat(VersionName(model.summary().model()), " has ",
                                Count(model.summary().size().leaves(), "rule"), ". ",
                                FidelityText(model)));
}

std::string RuleText(const v1::Rule& rule, const v1::GetModelResponse& model) {
  const v1::Schema& schema = model.schema();
  const auto& outputs = rule.evidence().typical_outputs();
  // With a threshold or the balanced rule, the likeliest class need not be the predicted one.
  const int output = static_cast<int>(std::ranges::max_element(outputs) - outputs.begin());
  std::string headline = "Rule " + rule.id();
  if (rule.evidence().has_effect()) {
    absl::StrAppend(&headline, ": ", EffectText(rule.evidence().effect().effect(), schema));
  } else if (!outputs.empty()) {
    absl::StrAppend(&headline, ": ",
                    schema.classes().empty() ? schema.target()
                                             : absl::StrCat("the probability of ", schema.target(),
                                                            " = ", schema.classes(output)),
                    " is ", TypicalText(rule.evidence(), schema, output));
  }
  std::string text = absl::StrCat(Paragraph(headline), Paragraph("A row meets it when:", kSection),
                                  ConditionsText(rule), FormulaText(rule, schema),
                                  EvidenceText(rule, schema, output));
  for (const std::string& warning : rule.warnings()) text += WarningText(warning, kSection);
  return text;
}

}  // namespace nsnt::cli
