// What differs between two versions of a model, in words.
#ifndef NSNT_CORE_REVISE_CHANGES_H_
#define NSNT_CORE_REVISE_CHANGES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/model/model.h"

namespace nsnt {

// The conditions of each rule of a card, from the root down.
std::vector<std::vector<std::string>> RuleConditions(const Tree& tree, const Schema& schema);

// The lines that differ between two cards in the same unit; none if they predict alike.
absl::StatusOr<std::vector<std::string>> CardChanges(const Model& before, const Model& after);

// The same for the positive class, the threshold, the reason codes and the policy.
std::vector<std::string> SettingChanges(const Model& before, const Model& after);

}  // namespace nsnt

#endif  // NSNT_CORE_REVISE_CHANGES_H_
