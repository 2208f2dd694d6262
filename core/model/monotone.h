#ifndef NSNT_CORE_MODEL_MONOTONE_H_
#define NSNT_CORE_MODEL_MONOTONE_H_

#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "core/data/schema.h"
#include "core/model/predictor.h"
#include "core/objective/trend.h"

namespace nsnt {

// INVALID_ARGUMENT unless the structure of `predictor`, which is otherwise sound, proves that it
// follows `trends` between any two ordinary values of a feature, whatever the rest of the row.
absl::Status CheckTrends(const Predictor& predictor, const Schema& schema, const Trends& trends);

// Whether `split` parts the lesser values of a feature with a trend from the greater.
inline bool AsksHowGreat(const Split& split) {
  return split.kind == Split::Kind::kAxis || split.kind == Split::Kind::kCategory;
}

// A feature that has a trend and whose value one of `terms` reads, if there is one.
std::optional<int> TrendInTerms(const std::vector<Term>& terms, const Trends& trends);

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_MONOTONE_H_
