// The local search behind counterfactuals. It knows the goal only through Shortfalls.
#ifndef NSNT_CORE_EXPLAIN_DESCENT_H_
#define NSNT_CORE_EXPLAIN_DESCENT_H_

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/base/job.h"
#include "core/model/domain.h"
#include "core/model/variants.h"

namespace nsnt {

// How far `row` is from the goal after each edit alone: zero just where it reaches the goal.
using Shortfalls =
    std::function<std::vector<double>(const Cells& row, std::span<const Edit> edits)>;

// The size of the change from the row that `domains` were made for to `row`.
double ChangeCost(std::span<const Domain> domains, const Cells& row);

// Moves the features in `movable`, from `start` and within their domains, until the goal is
// reached: greedily, by progress for cost, and then back as far as the goal allows. Gives the
// cheapest such row found, or none. It stops early when `job` is cancelled.
std::optional<Cells> Descend(const Cells& start, std::span<const Domain> domains,
                             std::vector<int> movable, const Shortfalls& shortfalls,
                             const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_EXPLAIN_DESCENT_H_
