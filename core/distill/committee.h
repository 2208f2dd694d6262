#ifndef NSNT_CORE_DISTILL_COMMITTEE_H_
#define NSNT_CORE_DISTILL_COMMITTEE_H_

#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/network/soft_run.h"
#include "core/objective/objective.h"
#include "core/objective/training_set.h"

namespace nsnt {

// Soft neural trees of several shapes and forests of random trees, fitted on the folds of a table
// and blended by how well they predict rows that they did not see. It teaches the one network that
// is kept, and is then thrown away.
struct Committee {
  // Gives the predicted number, or each class's probability, for some rows.
  using Predict = std::function<ScoreMatrix(const Table&, RowSpan)>;

  struct Member {
    double weight = 0;
    Predict predict;
  };

  std::vector<Member> members;  // Their weights sum to 1.
  size_t width = 1;             // Outputs a row.
  double unseen_loss = 0;       // See Blend::loss.
  double forest_share = 0;      // The forests' weight: high where the target is rough.

  // The blend's outputs for every row. Incomplete if `job` is cancelled.
  ScoreMatrix Outputs(const Table& table, const Job& job) const;
};

// `set.rows` has at least five rows. Fails only when cancelled.
absl::StatusOr<Committee> TrainCommittee(const TrainingSet& set, const v1::NetworkOptions& options,
                                         Deadline deadline, Random random, const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_DISTILL_COMMITTEE_H_
