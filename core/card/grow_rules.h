#ifndef NSNT_CORE_CARD_GROW_RULES_H_
#define NSNT_CORE_CARD_GROW_RULES_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/card/rule_fitter.h"
#include "core/tree/growth.h"

namespace nsnt::card_fit {

struct RuleLimits {
  GrowthLimits growth;
  size_t most_conditions = 0;  // The columns that one rule may read.
};

// Grows a tree on what the curves of `draft` leave, and prunes the splits that do not earn
// `least_profit` units. A new split is judged with the best points and weights on both sides. The
// splits of the draft's own tree that `kept` marks are made first, each moved along its column to
// where its two subtrees serve the rows best. Fails only when cancelled.
absl::StatusOr<Tree> GrowRules(const Draft& draft, const RuleFitter& fitter,
                               const std::vector<bool>& kept, const RuleLimits& limits,
                               double least_profit, const Job& job);

}  // namespace nsnt::card_fit

#endif  // NSNT_CORE_CARD_GROW_RULES_H_
