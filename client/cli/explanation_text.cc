#include "client/cli/explanation_text.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/cli/model_text.h"
#include "client/cli/text.h"
#include "core/base/decimal.h"

namespace nsnt::cli {
namespace {

constexpr size_t kSection = 2;
constexpr size_t kDetail = 6;

std::string ValueText(const google::protobuf::Value& value) {
  if (value.has_number_value()) return FormatNumber(value.number_value());
  return value.has_string_value() ? value.string_value() : "missing";
}

std::string Range(const v1::Interval& interval, std::string (*format)(double)) {
  return absl::StrCat(format(interval.lower()), " to ", format(interval.upper()));
}

int ClassIndex(const v1::Schema& schema, const std::string& name) {
  return static_cast<int>(std::ranges::find(schema.classes(), name) - schema.classes().begin());
}

std::string EffectText(double effect, const v1::Schema& schema) {
  return absl::StrCat(schema.treatment(), " = ", schema.treated_arm(), " changes ",
                      OutcomeName(schema), " by ", Signed(effect));
}

std::string ConditionsText(const v1::Rule& rule) {
  if (rule.conditions().empty()) return Paragraph(rule.text(), kDetail);
  std::string text;
  for (const v1::RuleCondition& condition : rule.conditions()) {
    text += Paragraph(condition.text(), kDetail);
  }
  return text;
}

std::string FormulaText(const v1::Rule& rule) {
  const auto has_terms = [](const v1::RuleFormula& formula) { return !formula.terms().empty(); };
  if (std::ranges::none_of(rule.formulas(), has_terms)) return "";
  std::string text = Paragraph("Its formula gives the prediction exactly:", kSection);
  for (const absl::string_view line : absl::StrSplit(rule.formula(), '\n')) {
    text += Paragraph(std::string(line), kDetail);
  }
  return text;
}

std::string TrialText(const v1::TreatmentEffect& effect, const v1::Schema& schema) {
  const v1::Interval& interval = effect.interval();
  const bool unclear = interval.lower() <= 0 && interval.upper() >= 0;
  return Paragraph(
      absl::StrCat("The effect is measured on ", Count(effect.treated_rows(), "such row"), " with ",
                   schema.treatment(), " = ", schema.treated_arm(), " and ", effect.control_rows(),
                   " with ", schema.treatment(), " = ", schema.control_arm(),
                   ". Its 95% interval is ", Range(interval, Signed), " (standard error ",
                   Rounded(effect.standard_error()), ")",
                   unclear ? ", so there may be no effect at all." : "."),
      kSection);
}

// What the rule's rows really did. `output` is the class spoken of, or 0.
std::string EvidenceText(const v1::Rule& rule, const v1::Schema& schema, int output) {
  if (rule.evidence().has_effect()) return TrialText(rule.evidence().effect(), schema);
  std::string text = absl::StrCat("The rule covers ", Count(rule.support(), "training row"), ".");
  const v1::Outcome& outcome = rule.evidence().outcome();
  if (output >= outcome.means_size()) return Paragraph(text, kSection);
  const std::string rows = outcome.sample() == v1::SAMPLE_TRAINING
                               ? "them"
                               : SampleRows(outcome.rows(), outcome.sample()) + " under it";
  const bool classes = !schema.classes().empty();
  if (classes) {
    absl::StrAppend(&text, " Of ", rows, ", ", Percent(outcome.means(output)), " really had ",
                    schema.target(), " = ", schema.classes(output));
  } else {
    absl::StrAppend(&text, " In ", rows, ", ", schema.target(), " really averaged ",
                    Rounded(outcome.means(output)));
  }
  if (output < outcome.intervals_size()) {
    absl::StrAppend(&text, " (95% interval ",
                    Range(outcome.intervals(output), classes ? Percent : Rounded), ")");
  }
  return Paragraph(text + ".", kSection);
}

// Such as "typically 12.5, from 9 to 14", of the model's outputs for the rule's training rows.
std::string TypicalText(const v1::LeafEvidence& evidence, const v1::Schema& schema, int output) {
  const auto format = schema.classes().empty() ? Rounded : Percent;
  const std::string typical = format(evidence.typical_outputs(output));
  if (output >= evidence.output_ranges_size()) return typical;
  const v1::Interval& range = evidence.output_ranges(output);
  if (format(range.lower()) == format(range.upper())) return typical;
  return absl::StrCat(typical, " on average (", Range(range, format), ")");
}

std::string Headline(const v1::Explanation& explanation, const v1::Schema& schema) {
  std::string text = absl::StrCat("Row ", explanation.row() + 1);
  std::vector<std::string> kept;
  for (const auto& cell : explanation.kept()) kept.push_back(cell.first + " = " + cell.second);
  std::ranges::sort(kept);
  if (!kept.empty()) absl::StrAppend(&text, " (", absl::StrJoin(kept, ", "), ")");
  text += ": ";

  const google::protobuf::Value& prediction = explanation.prediction();
  if (explanation.has_error()) {
    text += "no answer";
  } else if (!schema.treatment().empty()) {
    text += EffectText(prediction.number_value(), schema);
  } else if (schema.classes().empty()) {
    absl::StrAppend(&text, schema.target(), " = ", Rounded(prediction.number_value()));
  } else {
    const int predicted = ClassIndex(schema, prediction.string_value());
    absl::StrAppend(&text, schema.target(), " = ", prediction.string_value(), ", with probability ",
                    Percent(explanation.probabilities(predicted).probability()));
  }
  return Paragraph(text);
}

// Says why the predicted class is not the likeliest, where it is not.
std::string DecisionText(const v1::Explanation& explanation, const v1::GetModelResponse& model) {
  if (explanation.probabilities().empty()) return "";
  const v1::ClassProbability& predicted = explanation.probabilities(
      ClassIndex(model.schema(), explanation.prediction().string_value()));
  const auto likelier = [&](const v1::ClassProbability& other) {
    return other.probability() > predicted.probability();
  };
  if (std::ranges::none_of(explanation.probabilities(), likelier)) return "";
  return Paragraph(model.options().has_threshold()
                       ? "This is not the likeliest class: the model decides at a threshold of " +
                             Percent(model.options().threshold()) + "."
                       : "This is not the likeliest class: the model favours rare classes.",
                   kSection);
}

// The gap between a network's prediction and its rule.
std::string GapText(const v1::Explanation& explanation, const v1::Schema& schema, int output) {
  std::string text = "The rule is only a guide: a network made this prediction.";
  const v1::LeafEvidence& evidence = explanation.rule().evidence();
  const bool classes = !schema.classes().empty();
  if (output < evidence.typical_outputs_size()) {
    absl::StrAppend(&text, " It gives rows under this rule ",
                    classes ? schema.classes(output) + " with probability " : "",
                    TypicalText(evidence, schema, output), ", and this row ",
                    classes ? Percent(explanation.probabilities(output).probability())
                            : Rounded(explanation.prediction().number_value()),
                    ".");
  }
  if (explanation.has_rule_fidelity()) {
    const std::string share = Percent(std::max(0.0, explanation.rule_fidelity()));
    absl::StrAppend(&text, classes ? " Its rules give its class for " + share + " of rows."
                                   : " Its rules account for " + share + " of what it predicts.");
  }
  return Paragraph(text, kSection);
}

std::string ScoreName(const v1::Explanation& explanation, const v1::Schema& schema) {
  const std::string label = schema.target() + " = " + explanation.explained_class();
  if (explanation.scale() == "probability") return "the probability of " + label;
  if (explanation.scale() == "log_odds")
    return "the log-odds of " + label + " (0 is an even chance)";
  if (explanation.scale() == "logit") return "the score of " + label + " (the highest class wins)";
  return explanation.scale() == "effect" ? "the effect" : "the prediction";
}

std::string ContributionsText(const v1::Explanation& explanation, const v1::Schema& schema) {
  constexpr int kShown = 6;
  constexpr int kBarWidth = 16;
  const auto& contributions = explanation.contributions();
  if (contributions.empty() && explanation.clamp() == 0) return "";
  const int shown = contributions.size() <= kShown + 1 ? contributions.size() : kShown;
  const double largest = contributions.empty() ? 0 : std::abs(contributions[0].value());
  const int places = PlacesFor(std::max(largest, std::abs(explanation.clamp())));

  std::vector<TextRow> rows = {{"an average row", Fixed(explanation.baseline(), places)}};
  const auto add = [&](const std::string& label, double value) {
    const double length = largest > 0 ? std::min(1.0, std::abs(value) / largest) * kBarWidth : 0;
    rows.push_back({label, (value < 0 ? "-" : "+") + Fixed(std::abs(value), places),
                    std::string(std::lround(length), value < 0 ? '-' : '+')});
  };
  double rest = 0;
  for (int rank = 0; rank < contributions.size(); ++rank) {
    const v1::Contribution& part = contributions[rank];
    if (rank < shown) {
      add(part.feature() + " is " + ValueText(part.input()), part.value());
    } else {
      rest += part.value();
    }
  }
  if (shown < contributions.size()) add(Count(contributions.size() - shown, "other column"), rest);
  if (explanation.clamp() != 0) add("held within the formula's limits", explanation.clamp());
  rows.push_back({"this row", Fixed(explanation.score(), places)});
  return Paragraph("What moved " + ScoreName(explanation, schema) + ":", kSection) +
         Tabulate(rows, "lrl", kDetail);
}

std::string BoundaryText(const v1::Boundary& nearest, const v1::Schema& schema) {
  const bool date = std::ranges::any_of(schema.features(), [&](const v1::Feature& feature) {
    return feature.name() == nearest.feature() && feature.type() == v1::FEATURE_TYPE_DATE;
  });
  const std::string margin = Rounded(nearest.distance()) + (date ? " days" : "");
  return Paragraph(absl::StrCat("Closest call: the row meets ", nearest.text(), " with ",
                                nearest.distance() == 0 ? "nothing" : margin, " to spare."),
                   kSection);
}

}  // namespace

std::string RulesHeading(const v1::GetModelResponse& model) {
  return Paragraph(absl::StrCat(VersionName(model.summary().model()), " has ",
                                Count(model.summary().size().leaves(), "rule"), ". ",
                                FidelityText(model)));
}

std::string RuleText(const v1::Rule& rule, const v1::GetModelResponse& model) {
  const v1::Schema& schema = model.schema();
  const auto& outputs = rule.evidence().typical_outputs();
  const int output = static_cast<int>(std::ranges::max_element(outputs) - outputs.begin());
  std::string headline = "Rule " + rule.id();
  if (rule.evidence().has_effect()) {
    absl::StrAppend(&headline, ": ", EffectText(rule.evidence().effect().effect(), schema));
  } else if (!outputs.empty()) {
    absl::StrAppend(&headline, ": ", schema.target(), " = ",
                    schema.classes().empty() ? "" : schema.classes(output) + " with probability ",
                    TypicalText(rule.evidence(), schema, output));
  }
  std::string text =
      absl::StrCat(Paragraph(headline), Paragraph("It applies when:", kSection),
                   ConditionsText(rule), FormulaText(rule), EvidenceText(rule, schema, output));
  for (const std::string& warning : rule.warnings()) {
    text += Paragraph("Warning: " + warning, kSection);
  }
  return text;
}

std::string ExplanationText(const v1::Explanation& explanation, const v1::GetModelResponse& model) {
  const v1::Schema& schema = model.schema();
  const std::string headline = Headline(explanation, schema);
  if (explanation.has_error()) return headline + Paragraph(explanation.error().message(), kSection);

  const v1::Rule& rule = explanation.rule();
  const int output =
      explanation.probabilities().empty() ? 0 : ClassIndex(schema, explanation.explained_class());
  std::string text = absl::StrCat(
      headline, DecisionText(explanation, model),
      Paragraph(absl::StrCat(explanation.exact() ? "Because it meets rule " : "It meets rule ",
                             rule.id(), " of ", VersionName(model.summary().model()), ":"),
                kSection),
      ConditionsText(rule),
      explanation.exact() ? FormulaText(rule) : GapText(explanation, schema, output),
      ContributionsText(explanation, schema), EvidenceText(rule, schema, output));
  if (!explanation.boundaries().empty()) text += BoundaryText(explanation.boundaries(0), schema);
  if (explanation.has_counterfactual()) {
    text += Paragraph(explanation.counterfactual().text(), kSection);
  }
  for (const v1::RowNote& warning : explanation.warnings()) {
    text += Paragraph("Warning: " + warning.message(), kSection);
  }
  return text;
}

}  // namespace nsnt::cli
