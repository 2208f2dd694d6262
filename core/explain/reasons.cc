#include "core/explain/reasons.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "core/base/advice.h"
#include "core/base/status_macros.h"
#include "core/explain/classes.h"
#include "core/explain/goal.h"
#include "core/model/contributions.h"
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
  if (!named && LacksPositiveClass(model)) {
    const Advice at_training(Option("options.positive_class"), " in training");
    return RequirePositiveClass(
        model, Option("reasons"),
        chooses ? Advice(Option("explained_class"), ", or with ", at_training) : at_training);
  }
  NSNT_ASSIGN_OR_RETURN(plan.label, BindExplainedClass(model, explained_class, "explained_class"));
  return plan;
}

ReasonBook::ReasonBook(const Model& model)
    : material_(MaterialChange(model)), apart_(model.schema.features.size()) {
  std::map<std::string, size_t> places;
  for (int feature = 0; feature < model.schema.FeatureCount(); ++feature) {
    const auto [place, is_new] = places.emplace(ReasonCodeOf(model, feature), groups_.size());
    if (is_new) groups_.emplace_back();
    groups_[place->second].features.push_back(feature);
    group_of_.push_back(place->second);
  }
  for (Group& group : groups_) {
    const std::string& name = ReasonCodeOf(model, group.features.front());
    group.first = names_.size();
    names_.push_back(name);
    names_.push_back(ReasonApartName(name, kMissing));
    std::map<double, size_t> of_code;
    for (const int feature : group.features) {
      apart_[feature].push_back({kMissing, group.first + 1});
      for (const double code : model.schema.features[feature].special_codes) {
        const auto [place, is_new] = of_code.emplace(code, names_.size());
        if (is_new) names_.push_back(ReasonApartName(name, code));
        apart_[feature].push_back({code, place->second});
      }
    }
    group.end = names_.size();
  }
  const auto& sentences = model.policy.reason_texts();
  if (sentences.empty()) return;
  texts_ = names_;
  for (std::string& text : texts_) {
    if (const auto found = sentences.find(text); found != sentences.end()) text = found->second;
  }
}

size_t ReasonBook::ReasonOf(int feature, double cell) const {
  for (const Apart& apart : apart_[feature]) {
    if (SameCell(apart.cell, cell)) return apart.reason;
  }
  return GroupOf(feature).first;
}

std::span<RankedReason> ReasonBook::Top(absl::FunctionRef<double(int feature)> cell_of,
                                        std::span<const double> pushes,
                                        std::span<RankedReason> top) const {
  size_t count = 0;
  double bar = material_;
  const auto admit = [&](size_t reason, double sum) {
    count = std::min(count + 1, top.size());
    size_t place = count - 1;
    for (; place > 0 && top[place - 1].value < sum; --place) top[place] = top[place - 1];
    top[place] = {reason, sum};
    if (count == top.size()) bar = top.back().value;
  };
  for (const Group& group : groups_) {
    if (group.features.size() == 1) {
      const int feature = group.features.front();
      if (pushes[feature] > bar) admit(ReasonOf(feature, cell_of(feature)), pushes[feature]);
      continue;
    }
    for (size_t reason = group.first; reason < group.end; ++reason) {
      double sum = 0;
      for (const int feature : group.features) {
        if (ReasonOf(feature, cell_of(feature)) == reason) sum += pushes[feature];
      }
      if (sum > bar) admit(reason, sum);
    }
  }
  return top.first(count);
}

std::string ReasonColumnName(int rank) { return absl::StrCat("reason_", rank + 1); }

}  // namespace nsnt
