#include "core/card/settle.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/card/joint.h"
#include "core/card/reshape.h"
#include "core/card/rule_fitter.h"

namespace nsnt::card_fit {
namespace {

// Newton's steps on one score. After one that saves little, the next would save next to nothing.
void Converge(const ScoreProblem& problem, const Job& job, Draft& draft) {
  constexpr int kMostSteps = 4;
  constexpr double kSmallSaving = 10;
  for (int step = 0; step < kMostSteps && !job.Cancelled(); ++step) {
    if (RefitJointly(problem, draft) < kSmallSaving) return;
  }
}

}  // namespace

void Settle(int passes, const Job& job, Draft& draft) {
  const CardRecipe& recipe = draft.rows->recipe;
  const bool has_rules = draft.rules.size() > 1;
  for (int pass = 0; pass < passes && !job.Cancelled(); ++pass) {
    draft.Reprice();
    const double cost = draft.Cost(draft.pricing);
    if (pass > 0 && has_rules && draft.ScoreCount() == 1) {
      Draft reweighted = draft;
      RuleFitter(draft).SetRules(draft.tree, reweighted);
      if (reweighted.Cost(draft.pricing) < cost) draft = std::move(reweighted);
    }
    draft.ForEachScore([&](const ScoreProblem& problem) {
      if (job.Cancelled()) return;
      if (pass == 0 && has_rules) Converge(problem, job, draft);
      Reshape(problem, pass == 0 ? recipe.entry_share : 1, job, draft);
      Converge(problem, job, draft);
    });
    const double least = recipe.piece_price * draft.pricing.unit;
    if (pass > 0 && cost - draft.Cost(draft.pricing) < least) return;
  }
}

void KeepBestColumns(int most, const Job& job, Draft& draft) {
  for (;;) {
    std::vector<size_t> used;
    for (size_t column = 0; column < draft.barred.size(); ++column) {
      draft.barred[column] = !draft.HasCurve(column);
      if (!draft.barred[column]) used.push_back(column);
    }
    if (std::ssize(used) <= most || job.Cancelled()) return;
    std::vector<double> worths(draft.barred.size());
    draft.ForEachScore([&](const ScoreProblem& problem) {
      std::ranges::transform(worths, ColumnWorths(problem, draft), worths.begin(), std::plus());
    });
    const size_t least = std::ranges::min(used, {}, [&](size_t column) {
      return std::pair(draft.rows->columns[column].IsFixed(), worths[column]);
    });
    draft.ForEachScore([&](const ScoreProblem& problem) {
      draft.shapes[problem.Score()][least] = {};
      draft.Rescore(problem.Score());
      Converge(problem, job, draft);
    });
  }
}

}  // namespace nsnt::card_fit
