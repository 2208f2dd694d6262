// Scores with their 95% intervals.
#ifndef NSNT_CORE_ASSESS_FIGURES_H_
#define NSNT_CORE_ASSESS_FIGURES_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/assess/scored_rows.h"
#include "core/base/job.h"
#include "nsnt/v1/assessment.pb.h"

namespace nsnt {

v1::Scores ScoresOf(const ScoredRows& scored);

// Those of `scores`, which are the ScoresOf `scored`, that have intervals.
absl::StatusOr<std::vector<v1::Figure>> FiguresOf(const ScoredRows& scored,
                                                  const v1::Scores& scores, const Job& job);

// The figures of `scored` less those of `against`, which has the same rows in the same order.
absl::StatusOr<std::vector<v1::FigureDifference>> DifferencesOf(const ScoredRows& scored,
                                                                const v1::Scores& scores,
                                                                const ScoredRows& against,
                                                                const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_ASSESS_FIGURES_H_
