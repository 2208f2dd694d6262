#include <utility>

#include "core/base/status_macros.h"
#include "core/harden/harden.h"
#include "core/train/fit.h"
#include "core/train/unseen.h"

namespace nsnt {

absl::StatusOr<Fit> FitExactTree(const Problem& problem, const Predictor& network, const Job& job) {
  HardenOptions options = {.seed = problem.options.seed()};
  options.limits = problem.Limits(options.limits);
  if (problem.options.has_max_terms()) options.max_terms = problem.options.max_terms();
  const Teacher teacher = [&](const Table& table) { return network.Scores(table); };
  NSNT_ASSIGN_OR_RETURN(Tree tree, Harden(problem.Set(), teacher, options, job));
  return Fit{.predictor = {.tree = WithUnseenAsTypical(std::move(tree), problem),
                           .objective = problem.objective}};
}

}  // namespace nsnt
