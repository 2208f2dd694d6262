#include "core/explain/goal.h"

#include <algorithm>
#include <optional>
#include <span>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/advice.h"
#include "core/base/status_macros.h"
#include "core/data/date.h"
#include "core/explain/classes.h"
#include "core/explain/rule_text.h"
#include "core/model/positive_class.h"
#include "core/model/predict.h"

namespace nsnt {
namespace {

using google::protobuf::Value;

absl::Status Invalid(const Feature& feature, const std::string& problem) {
  return absl::InvalidArgumentError(
      absl::StrCat("the constraint on ", NameText(feature.name), " ", problem));
}

absl::StatusOr<int> FindLabel(std::span<const std::string> labels, const std::string& label,
                              const Advice& what) {
  constexpr size_t kMostListed = 20;
  const auto found = std::ranges::find(labels, label);
  if (found != labels.end()) return static_cast<int>(found - labels.begin());
  const auto listed = labels.first(std::min(labels.size(), kMostListed));
  return InvalidArgument(what, " \"", label,
                         "\" is unknown; use one of: ", absl::StrJoin(listed, ", "),
                         listed.size() < labels.size() ? ", ..." : "");
}

absl::StatusOr<int> FindClass(const Model& model, const std::string& name, const Advice& option) {
  if (!PredictedClasses(model).empty()) return FindLabel(model.schema.classes, name, option);
  return InvalidArgument("this model predicts a number and has no classes; leave out ", option);
}

absl::StatusOr<double> ReadBound(const Feature& feature, const Value& value) {
  double bound = value.has_number_value() ? value.number_value() : kMissing;
  if (feature.type == FeatureType::kDate && value.has_string_value()) {
    const std::optional<double> date = ParseDate(value.string_value(), DateOrder::kDayFirst);
    if (date == ParseDate(value.string_value(), DateOrder::kMonthFirst)) {
      bound = date.value_or(kMissing);
    }
  } else if (value.has_string_value() && !absl::SimpleAtod(value.string_value(), &bound)) {
    bound = kMissing;
  }
  if (std::isfinite(bound)) return bound;
  return Invalid(feature, feature.type == FeatureType::kDate
                              ? "needs dates such as 2024-01-31 as its bounds"
                              : "needs finite numbers as its bounds");
}

absl::StatusOr<Freedom> CategoryFreedom(const Feature& feature, const v1::FeatureConstraint& rule) {
  if (rule.has_min() || rule.has_max() || rule.direction() != v1::DIRECTION_UNSPECIFIED) {
    return Invalid(feature,
                   "has a bound or direction, but it holds categories; list those allowed");
  }
  if (rule.categories().empty()) return TrainingRange(feature);
  Freedom freedom;
  for (const std::string& label : rule.categories()) {
    NSNT_ASSIGN_OR_RETURN(const int category, FindLabel(feature.categories, label,
                                                        NameText(feature.name) + ": category"));
    if (std::ranges::count(freedom.categories, category) > 0) {
      return Invalid(feature, "lists " + LabelText(label) + " twice");
    }
    freedom.categories.push_back(category);
  }
  return freedom;
}

absl::StatusOr<Freedom> NumberFreedom(const Feature& feature, const v1::FeatureConstraint& rule) {
  if (!rule.categories().empty()) {
    return Invalid(feature, "lists categories, but it is not categorical; give a min or max");
  }
  if (!v1::Direction_IsValid(rule.direction())) return Invalid(feature, "has an unknown direction");
  Freedom freedom = TrainingRange(feature);
  freedom.may_rise = rule.direction() != v1::DIRECTION_DECREASE;
  freedom.may_fall = rule.direction() != v1::DIRECTION_INCREASE;
  if (rule.has_min()) {
    NSNT_ASSIGN_OR_RETURN(freedom.min, ReadBound(feature, rule.min()));
    freedom.max = std::max(freedom.max, freedom.min);
  }
  if (rule.has_max()) {
    NSNT_ASSIGN_OR_RETURN(freedom.max, ReadBound(feature, rule.max()));
    if (!rule.has_min()) freedom.min = std::min(freedom.min, freedom.max);
  }
  if (freedom.min > freedom.max) return Invalid(feature, "has its min above its max");
  return freedom;
}

absl::StatusOr<std::vector<Freedom>> BindFreedoms(const Schema& schema,
                                                  const v1::CounterfactualOptions& options) {
  std::vector<Freedom> freedoms;
  std::vector<std::string> names;
  for (const Feature& feature : schema.features) {
    freedoms.push_back(TrainingRange(feature));
    names.push_back(feature.name);
  }
  std::vector<bool> constrained(names.size());
  for (const v1::FeatureConstraint& rule : options.constraints()) {
    NSNT_ASSIGN_OR_RETURN(const int index, FindLabel(names, rule.feature(), "constrained feature"));
    const Feature& feature = schema.features[index];
    if (constrained[index]) return Invalid(feature, "is given twice; merge the two");
    constrained[index] = true;
    NSNT_ASSIGN_OR_RETURN(freedoms[index], feature.IsCategorical() ? CategoryFreedom(feature, rule)
                                                                   : NumberFreedom(feature, rule));
    if (rule.fixed()) freedoms[index] = {};
  }
  return freedoms;
}

}  // namespace

absl::StatusOr<CounterfactualGoal> BindGoal(const Model& model,
                                            const v1::CounterfactualOptions& options) {
  const Advice target_class = Option("options.counterfactual.target_class");
  const Advice at_least = Option("options.counterfactual.at_least");
  const Advice at_most = Option("options.counterfactual.at_most");
  CounterfactualGoal goal;
  const bool has_value = options.has_at_least() || options.has_at_most();
  if (!PredictedClasses(model).empty()) {
    if (has_value || options.target_class().empty()) {
      return InvalidArgument("this model predicts a class, so a counterfactual needs ",
                             target_class, ", and neither ", at_least, " nor ", at_most);
    }
    NSNT_ASSIGN_OR_RETURN(goal.label, FindClass(model, options.target_class(), target_class));
  } else if (!has_value || !options.target_class().empty()) {
    return InvalidArgument("this model predicts a number, so a counterfactual needs ", at_least,
                           " or ", at_most, ", and no ", target_class);
  }
  if (options.has_at_least()) goal.at_least = options.at_least();
  if (options.has_at_most()) goal.at_most = options.at_most();
  if (!std::isfinite(options.at_least()) || !std::isfinite(options.at_most()) ||
      goal.at_least > goal.at_most) {
    return InvalidArgument(at_least, " and ", at_most,
                           " must be finite, and the first no more than the second");
  }
  NSNT_ASSIGN_OR_RETURN(goal.freedoms, BindFreedoms(model.schema, options));
  const auto& fixed = model.policy.fixed();
  for (size_t index = 0; const Feature& feature : model.schema.features) {
    if (std::find(fixed.begin(), fixed.end(), feature.name) != fixed.end())
      goal.freedoms[index] = {};
    ++index;
  }
  goal.one_hot_sets = OneHotSetsOf(model);
  return goal;
}

std::optional<int> DefaultExplainedClass(const Model& model) {
  const size_t classes = PredictedClasses(model).size();
  if (classes > 2 || (classes == 2 && LacksPositiveClass(model))) return std::nullopt;
  return classes == 2 ? model.decision.positive_class : 0;
}

absl::StatusOr<std::optional<int>> BindExplainedClass(const Model& model, const std::string& name,
                                                      const char* field) {
  if (name.empty()) return DefaultExplainedClass(model);
  NSNT_ASSIGN_OR_RETURN(const int label, FindClass(model, name, Option(field)));
  return std::optional(label);
}

std::vector<int> ExplainedLabels(const Model& model, std::optional<int> label, const Table& table,
                                 RowSpan rows) {
  std::vector<int> labels(rows.size(), label.value_or(0));
  if (label) return labels;
  const ScoreMatrix outputs = Answer(model.predictor, table, rows).outputs;
  for (size_t i = 0; i < rows.size(); ++i) labels[i] = model.decision.Decide(outputs.Row(i));
  return labels;
}

}  // namespace nsnt
