#include "core/model/monotone.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/objective/meaning.h"

namespace nsnt {
namespace {

// A feature with a trend whose labels a split or a curve takes out of their order, if there is one.
std::optional<int> DisorderedLabels(const Predictor& predictor, const Schema& schema,
                                    const Trends& trends) {
  const auto ascends = [&](int feature, const auto& value_of) {
    return trends[feature] == Trend::kFree ||
           std::ranges::is_sorted(schema.features[feature].order, {}, value_of);
  };
  for (const Split& split : predictor.tree.splits) {
    const auto side = [&](int category) -> bool { return split.right_categories[category]; };
    if (split.kind == Split::Kind::kCategory && !ascends(split.feature, side)) return split.feature;
  }
  for (const Scorecard::Item& item : predictor.shape->Curves().items) {
    const auto points = [&](int category) {
      return trends.Sign(item.feature) * item.curves.front().category_points[category];
    };
    if (!ascends(item.feature, points)) return item.feature;
  }
  return std::nullopt;
}

}  // namespace

std::optional<int> TrendInTerms(const std::vector<Term>& terms, const Trends& trends) {
  for (const Term& term : terms) {
    const bool reads_value = term.kind == Term::Kind::kValue || term.kind == Term::Kind::kCategory;
    if (reads_value && trends[term.feature] != Trend::kFree) return term.feature;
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
    const Feature& column = schema.features[feature];
    if ((column.IsCategorical() && column.order.empty()) || !HasOneDirection(predictor.objective)) {
      return absl::InvalidArgumentError("a trend does not suit its feature or the target");
    }
    any = true;
  }
  if (!any) return absl::OkStatus();
  std::optional<int> feature = DisorderedLabels(predictor, schema, trends);
  if (!feature) feature = predictor.shape->UnprovedTrend(predictor, trends);
  if (!feature) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("the model claims to be monotone in \"",
                                                 schema.features[*feature].name,
                                                 "\", but its structure does not guarantee that"));
}

}  // namespace nsnt
