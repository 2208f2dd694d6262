#include "core/train/columns.h"

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/advice.h"
#include "core/base/status_macros.h"
#include "core/model/policy.h"
#include "core/read/header.h"

namespace nsnt {
namespace {

// The values of `by_name` by feature. Names are matched as the reader matches them.
template <typename Value>
absl::StatusOr<std::map<size_t, Value>> ByFeature(
    const google::protobuf::Map<std::string, Value>& by_name, const Advice& option,
    TrainingTable& table) {
  const std::vector<Feature>& features = table.data.schema.features;
  Header header = HeaderOf(table);
  std::map<size_t, Value> by_feature;
  // Sorted, so that the notices and the first error do not depend on the map's order.
  for (const auto& [name, value] : std::map<std::string, Value>(by_name.begin(), by_name.end())) {
    const absl::StatusOr<size_t> column = header.Require(name);
    if (!column.ok()) return InvalidArgument(option, " must name a feature: ", column.status());
    if (*column >= features.size()) {
      NoteLeftOut(option, header[*column], table);
    } else if (!by_feature.emplace(*column, value).second) {
      return InvalidArgument(option, " names ", QuoteText(header[*column]), " in two spellings");
    }
  }
  return by_feature;
}

absl::Status BindTrends(TrainingTable& table, Model& model) {
  const Schema& schema = model.schema;
  const Advice option = Option("options.monotone");
  if (schema.ClassCount() > 2 && !model.options.monotone().empty()) {
    return InvalidArgument(option, " needs a number or two classes, but ", QuoteText(schema.target),
                           " has ", schema.ClassCount());
  }
  NSNT_ASSIGN_OR_RETURN(const auto directions, ByFeature(model.options.monotone(), option, table));
  // The option refers to the positive class, and a trend to the second.
  const bool reversed = schema.IsClassification() && model.decision.positive_class == 0;
  for (const auto& [feature, direction] : directions) {
    if (schema.features[feature].IsCategorical() && schema.features[feature].order.empty()) {
      return InvalidArgument(
          option, " needs numbers or dates, but column ", QuoteText(schema.features[feature].name),
          " holds labels (list them from least to greatest with ", Option("options.order"), ")");
    }
    model.trends.of_feature.resize(schema.features.size(), Trend::kFree);
    model.trends.of_feature[feature] =
        (direction == v1::MONOTONE_INCREASE) != reversed ? Trend::kRising : Trend::kFalling;
  }
  return absl::OkStatus();
}

// Takes what speaks only of columns that were left out from the policy in the model's options.
void TrimPolicy(TrainingTable& table, Model& model) {
  if (!model.options.has_policy()) return;
  v1::Policy& policy = *model.options.mutable_policy();
  Header header = HeaderOf(table);
  const auto is_left_out = [&](const std::string& name) {
    return header.Find(name).value_or(0) >= model.schema.features.size();
  };
  auto& fixed = *policy.mutable_fixed();
  fixed.erase(std::remove_if(fixed.begin(), fixed.end(), is_left_out), fixed.end());
  std::vector<std::string> unused = table.left_out_columns;
  for (const auto& [column, code] : model.options.reason_codes()) {
    if (is_left_out(column)) unused.push_back(code);
  }
  for (const std::string& code : unused) {
    if (std::ranges::count(model.reason_codes, code) > 0) continue;
    policy.mutable_reason_texts()->erase(code);
    policy.mutable_reason_texts()->erase(ReasonApartName(code, kMissing));
  }
}

}  // namespace

Header HeaderOf(const TrainingTable& table) {
  std::vector<std::string_view> names;
  names.reserve(table.data.schema.features.size() + table.left_out_columns.size());
  for (const Feature& feature : table.data.schema.features) names.emplace_back(feature.name);
  names.insert(names.end(), table.left_out_columns.begin(), table.left_out_columns.end());
  return Header(std::move(names));
}

void NoteLeftOut(const Advice& option, std::string_view column, TrainingTable& table) {
  table.notices.emplace_back(option, " has no effect on column ", QuoteText(column),
                             ", which was left out");
}

absl::Status BindColumnOptions(TrainingTable& table, Model& model) {
  NSNT_RETURN_IF_ERROR(BindTrends(table, model));
  NSNT_ASSIGN_OR_RETURN(const auto codes, ByFeature(model.options.reason_codes(),
                                                    Option("options.reason_codes"), table));
  for (const auto& [feature, code] : codes) {
    model.reason_codes.resize(model.schema.features.size());
    model.reason_codes[feature] = code;
  }
  TrimPolicy(table, model);
  return MergePolicy(model.options.policy(), model).status();
}

}  // namespace nsnt
