// Rules, for someone who knows the table and nothing of the method.
#ifndef NSNT_CLIENT_CLI_RULE_TEXT_H_
#define NSNT_CLIENT_CLI_RULE_TEXT_H_

#include <cstddef>
#include <string>

#include "nsnt/v1/service.pb.h"

namespace nsnt::cli {

// The indents of a section's sentences, and of what they introduce.
inline constexpr size_t kSection = 2;
inline constexpr size_t kDetail = 6;

std::string RulesHeading(const v1::GetModelResponse& model);
std::string RuleText(const v1::Rule& rule, const v1::GetModelResponse& model);

// The pieces that an explanation shares with a rule. `output` is the class spoken of, or 0.

// It leaves out "or missing" for a column that had no gaps in training, unless the column is among
// those that the explained row `met_as_missing`.
std::string ConditionsText(
    const v1::Rule& rule, const v1::GetModelResponse& model,
    const google::protobuf::RepeatedPtrField<std::string>& met_as_missing = {});

// A line for each weight of a scorecard's rule.
std::string WeightsText(const v1::Rule& rule);

// How scores become probabilities, and those a class.
std::string LinkAndDecisionText(const v1::Rule& rule);

// Empty where the rule predicts a constant. Of several classes' formulas, it shows that of
// `only_class`, or all if that is empty.
std::string FormulaText(const v1::Rule& rule, const v1::Schema& schema,
                        const std::string& only_class = "");

// What really happened to the rule's rows.
std::string EvidenceText(const v1::Rule& rule, const v1::Schema& schema, int output);

// The model's outputs for the rule's training rows, such as "12.5 on average (9 to 14)".
std::string TypicalText(const v1::LeafEvidence& evidence, const v1::Schema& schema, int output);

// Such as "offer = 1 changes sales by +12.5".
std::string EffectText(double effect, const v1::Schema& schema);

}  // namespace nsnt::cli

#endif  // NSNT_CLIENT_CLI_RULE_TEXT_H_
