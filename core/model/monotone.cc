#include "core/model/monotone.h"

#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/objective/meaning.h"

namespace nsnt {

std::optional<int> TrendInTerms(const std::vector<Term>& terms, const Trends& trends) {
  for (const Term& term : terms) {
    if (!term.IsIndicator() && trends[term.feature] != Trend::kFree) return term.feature;
  }
  return std::nullopt;
}

absl::Status CheckTrends(const Predictor& predictor, const Schema& schema, const Trends& trends) {
  if (!trends.Any()) return absl::OkStatus();
  if (trends.of_feature.size() != schema.features.size()) {
    return absl::InvalidArgumentError("the features and their trends differ in number");
  }
  bool any = false;
  for (int feature = 0; feature < schema.FeatureCount(); ++feature) {
    if (trends[feature] == Trend::kFree) continue;
    if (schema.features[feature].IsCategorical() || !HasOneDirection(predictor.objective)) {
      return absl::InvalidArgumentError("a trend does not suit its feature or the target");
    }
    any = true;
  }
  if (!any) return absl::OkStatus();
  const std::optional<int> feature = predictor.shape->UnprovedTrend(predictor, trends);
  if (!feature) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("the model claims to be monotone in \"",
                                                 schema.features[*feature].name,
                                                 "\", but its structure does not guarantee that"));
}

}  // namespace nsnt
