#ifndef NSNT_CORE_DISTILL_COMMITTEE_H_
#define NSNT_CORE_DISTILL_COMMITTEE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/distill/feature_coder.h"
#include "core/distill/members.h"

namespace nsnt {

// Curves, boosted trees, soft neural trees and forests, fitted on the folds of a table and blended
// by how well they predict rows that they did not see. It teaches the one model that is kept, and
// is then thrown away.
struct Committee {
  struct Member {
    double weight = 0;
    MemberOutputs outputs;
  };

  Objective objective;
  Scale target_scale;  // The members predict a standardised target.
  FeatureCoder coder;
  std::vector<Member> members;  // Their weights sum to 1.
  size_t seen_rows = 0;
  double unseen_loss = 0;  // See Blend::loss.
  double curves_loss = 0;  // The same for the curves alone.
  double roughness = 0;    // The weight of the forests and boosted trees.

  // The blend's number, or probabilities, for `rows`. Incomplete if `job` is cancelled.
  ScoreMatrix Outputs(const Table& table, RowSpan rows, const Job& job) const;

  // The same for every row, as scores.
  ScoreMatrix Scores(const Table& table, const Job& job) const;
};

// Whether `set` has enough rows for a committee, and a target that varies.
bool CanTrainCommittee(const TrainingSet& set, const Recipe& recipe);

// A trial settles the members' weights and rounds, and a member's weight may earn it more fits, on
// all rows. Where the data has times, the trial is checked on the latest rows. `options` and
// `deadline` apply to the networks. Fails when cancelled, or where the times and groups leave no
// rows to check on.
absl::StatusOr<Committee> TrainCommittee(const TrainingSet& set, const Recipe& recipe,
                                         const v1::NetworkOptions& options, Deadline deadline,
                                         Random random, const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_DISTILL_COMMITTEE_H_
