#include "core/explain/reasons.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "core/base/advice.h"
#include "core/base/status_macros.h"
#include "core/explain/classes.h"
#include "core/explain/goal.h"
#include "core/model/positive_class.h"

namespace nsnt {

absl::StatusOr<ReasonPlan> BindReasons(const Model& model, int count,
                                       const std::string& explained_class, bool for_decision) {
  if (count < 0 || count > kMostReasons) {
    return InvalidArgument(Option("reasons"), " must be from 0 to ", kMostReasons, ", but is ",
                           count);
  }
  const bool named = !explained_class.empty();
  if (count == 0 && !named && !for_decision) return ReasonPlan();
  if (count == 0) {
    return InvalidArgument(Option(named ? "explained_class" : "decision_reasons"), " needs ",
                           Option("reasons"));
  }
  if (named && for_decision) {
    return InvalidArgument(Option("decision_reasons"), " cannot go with ",
                           Option("explained_class"));
  }
  ReasonPlan plan{.count = count};
  const bool chooses = !PredictedClasses(model).empty();
  if (for_decision && chooses) return plan;
  if (!named) {
    const Advice at_training(Option("options.positive_class"), " in training");
    NSNT_RETURN_IF_ERROR(RequirePositiveClass(
        model, Option("reasons"),
        chooses ? Advice(Option("explained_class"), ", or with ", at_training) : at_training));
  }
  NSNT_ASSIGN_OR_RETURN(plan.label, BindExplainedClass(model, explained_class, "explained_class"));
  return plan;
}

std::vector<ReasonGroup> ReasonGroups(const Model& model) {
  std::vector<ReasonGroup> groups;
  std::map<std::string, size_t> places;
  for (int feature = 0; feature < model.schema.FeatureCount(); ++feature) {
    const bool coded = !model.reason_codes.empty() && !model.reason_codes[feature].empty();
    const std::string& name =
        coded ? model.reason_codes[feature] : model.schema.features[feature].name;
    const auto [place, is_new] = places.emplace(name, groups.size());
    if (is_new) groups.push_back({.name = name});
    groups[place->second].features.push_back(feature);
  }
  return groups;
}

std::span<RankedReason> TopReasons(std::span<const ReasonGroup> groups,
                                   std::span<const double> contributions,
                                   std::span<RankedReason> top) {
  size_t count = 0;
  double bar = 0;
  for (size_t group = 0; group < groups.size(); ++group) {
    double sum = 0;
    for (const int feature : groups[group].features) sum += contributions[feature];
    if (!(sum > bar)) continue;
    count = std::min(count + 1, top.size());
    size_t place = count - 1;
    for (; place > 0 && top[place - 1].value < sum; --place) top[place] = top[place - 1];
    top[place] = {group, sum};
    if (count == top.size()) bar = top.back().value;
  }
  return top.first(count);
}

std::string ReasonColumnName(int rank) { return absl::StrCat("reason_", rank + 1); }

}  // namespace nsnt
