// Two models on the same rows.
#ifndef NSNT_CORE_ASSESS_COMPARISON_H_
#define NSNT_CORE_ASSESS_COMPARISON_H_

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "core/assess/scored_rows.h"
#include "core/base/job.h"
#include "nsnt/v1/assessment.pb.h"

namespace nsnt {

// INVALID_ARGUMENT unless the two predict the same thing, and so keep the same rows of a table.
// Their features may differ.
absl::Status CheckComparable(const Model& model, const Model& against);

// `scores` are those of `scored`, and `indexes` are LabelledTable::indexes.
absl::StatusOr<v1::ModelComparison> CompareModels(const ScoredRows& scored,
                                                  const v1::Scores& scores,
                                                  const ScoredRows& against,
                                                  std::span<const int64_t> indexes, const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_ASSESS_COMPARISON_H_
