#include "core/revise/changes.h"

#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/status_macros.h"
#include "core/explain/rule_text.h"
#include "core/export/card_cells.h"
#include "core/model/positive_class.h"
#include "core/present/model_facts.h"

namespace nsnt {
namespace {

// Each has a name, and then a value.
using Facts = std::vector<TextRow>;

std::vector<std::string> Differences(const Facts& before, const Facts& after) {
  std::map<std::string, std::string> old;
  for (const TextRow& fact : before) old[fact[0]] = fact[1];
  std::vector<std::string> changes;
  for (const TextRow& fact : after) {
    const auto earlier = old.extract(fact[0]);
    if (!earlier) {
      changes.push_back(absl::StrCat(fact[0], ": ", fact[1], " (new)"));
    } else if (earlier.mapped() != fact[1]) {
      changes.push_back(absl::StrCat(fact[0], ": ", fact[1], " (was ", earlier.mapped(), ")"));
    }
  }
  for (const TextRow& fact : before) {
    if (old.contains(fact[0]))
      changes.push_back(absl::StrCat(fact[0], ": removed (was ", fact[1], ")"));
  }
  return changes;
}

absl::StatusOr<Facts> CardFacts(const Model& model) {
  NSNT_ASSIGN_OR_RETURN(const CardSheet sheet, SheetOf(model));
  const Schema& schema = model.schema;
  const auto rules = RuleConditions(sheet.tree, schema);
  Facts facts;
  for (const SheetLine& line : sheet.lines) {
    const bool weight = line.kind == SheetLine::Kind::kWeight;
    std::string name = line.feature < 0 ? "" : NameText(schema.features[line.feature].name) + " ";
    if (line.rule < 0) {
      name += LevelCell(line, schema);
    } else {
      const std::vector<std::string>& conditions = rules[line.rule];
      absl::StrAppend(&name, weight ? "weight in the " : "",
                      conditions.empty() ? "only rule" : "rule ",
                      absl::StrJoin(conditions, " and "));
    }
    if (line.kind == SheetLine::Kind::kKnot && line.evidence < 0) name += ", before its jump";
    if (!weight && model.predictor.objective.ScoreCount() > 1) {
      name += ", for " + LabelText(schema.classes[line.score]);
    }
    facts.push_back({name, FormatNumber((weight ? 1 : CardSign(model)) * line.points + 0)});
  }
  return facts;
}

Facts SettingFacts(const Model& model) {
  const bool two = model.predictor.objective.classes == 2;
  const std::string positive = two ? model.schema.classes[model.decision.positive_class] : "";
  Facts facts = PolicyRows(model.policy, positive);
  if (two && !LacksPositiveClass(model)) facts.push_back({"Positive class", LabelText(positive)});
  if (two) facts.push_back({"Threshold", FormatNumber(model.decision.threshold)});
  for (size_t feature = 0; feature < model.reason_codes.size(); ++feature) {
    if (model.reason_codes[feature].empty()) continue;
    facts.push_back({"Reason code of " + NameText(model.schema.features[feature].name),
                     model.reason_codes[feature]});
  }
  return facts;
}

}  // namespace

std::vector<std::vector<std::string>> RuleConditions(const Tree& tree, const Schema& schema) {
  std::vector<std::vector<std::string>> rules;
  for (const Path& path : tree.Paths()) {
    std::vector<std::string>& conditions = rules.emplace_back();
    for (const auto [step, right] : path) {
      const Split& split = tree.splits[step];
      conditions.push_back(NameText(schema.features[split.feature].name) + " " +
                           SideCell(split, right, schema));
    }
  }
  return rules;
}

absl::StatusOr<std::vector<std::string>> CardChanges(const Model& before, const Model& after) {
  NSNT_ASSIGN_OR_RETURN(const Facts old_lines, CardFacts(before));
  NSNT_ASSIGN_OR_RETURN(const Facts new_lines, CardFacts(after));
  return Differences(old_lines, new_lines);
}

std::vector<std::string> SettingChanges(const Model& before, const Model& after) {
  return Differences(SettingFacts(before), SettingFacts(after));
}

}  // namespace nsnt
