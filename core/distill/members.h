// The kinds of committee member, each fitted on one fold.
#ifndef NSNT_CORE_DISTILL_MEMBERS_H_
#define NSNT_CORE_DISTILL_MEMBERS_H_

#include <functional>

#include "absl/status/statusor.h"
#include "core/distill/coded_rows.h"
#include "core/distill/recipe.h"

namespace nsnt {

// Gives the predicted number, or each class's probability, for some rows.
using MemberOutputs = std::function<ScoreMatrix(const CodedRows&, RowSpan)>;

struct FittedMember {
  MemberOutputs outputs;
  int trees = 0;  // Those that a booster kept.
};

// What every member of one committee is fitted with.
struct MemberContext {
  const CodedRows& coded;
  const Recipe& recipe;
  const v1::NetworkOptions& options;
  Deadline deadline;
};

// Fits a member on the rows of `set`, which is over `context.coded.data` and stops on its
// validation rows, if it has any. Fails only when cancelled.
absl::StatusOr<FittedMember> FitMember(const MemberPlan& plan, const MemberContext& context,
                                       const TrainingSet& set, Random random, const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_DISTILL_MEMBERS_H_
