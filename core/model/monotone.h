#ifndef NSNT_CORE_MODEL_MONOTONE_H_
#define NSNT_CORE_MODEL_MONOTONE_H_

#include "absl/status/status.h"
#include "core/data/schema.h"
#include "core/model/predictor.h"
#include "core/objective/trend.h"

namespace nsnt {

// INVALID_ARGUMENT unless the structure of `predictor`, which is otherwise sound, proves that it
// follows `trends` between any two present values of a feature, whatever the rest of the row.
// docs/model-format.md gives the proof that each shape needs.
absl::Status CheckTrends(const Predictor& predictor, const Schema& schema, const Trends& trends);

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_MONOTONE_H_
