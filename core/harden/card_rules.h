#ifndef NSNT_CORE_HARDEN_CARD_RULES_H_
#define NSNT_CORE_HARDEN_CARD_RULES_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/harden/card_draft.h"

namespace nsnt::hardening {

// The features that a scorecard's rule may cut anywhere: not those with a trend, which a split
// could reverse, nor those of many categories, which are split only between their curve's groups.
std::vector<int> FreelySplitFeatures(const TaughtRows& taught, const Trends& trends);

// Grows a tree for `draft` from the splits of `kept`, as an exact tree is grown: on what the curves
// leave, with the curves' values as the only terms. A term's coefficient is then a change of that
// curve's weight. New splits that do not pay a rule's price are pruned. Fails only when cancelled.
absl::StatusOr<Tree> GrowRules(const Tree& kept, const TaughtRows& taught, const CardDraft& draft,
                               const Trends& trends, const CardOptions& options, const Job& job);

}  // namespace nsnt::hardening

#endif  // NSNT_CORE_HARDEN_CARD_RULES_H_
