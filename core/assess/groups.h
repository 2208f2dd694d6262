#ifndef NSNT_CORE_ASSESS_GROUPS_H_
#define NSNT_CORE_ASSESS_GROUPS_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/assess/scored_rows.h"
#include "core/base/job.h"
#include "nsnt/v1/assessment.pb.h"

namespace nsnt {

// The figures of each of `groups`. `scored` is their whole table, as is `against`, which may be
// null.
absl::StatusOr<std::vector<v1::GroupAssessment>> AssessGroups(
    const ScoredRows& scored, std::span<const LabelledTable::Group> groups,
    const ScoredRows* against, const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_ASSESS_GROUPS_H_
