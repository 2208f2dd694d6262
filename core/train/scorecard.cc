#include "core/harden/scorecard.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "core/base/advice.h"
#include "core/base/status_macros.h"
#include "core/data/text.h"
#include "core/train/distilled.h"
#include "core/train/fit.h"

namespace nsnt {

absl::StatusOr<Fit> FitScorecard(const Problem& problem, const Job& job) {
  constexpr double kTeacherShare = 0.6;
  const Job teaching = job.Part(0, kTeacherShare);
  CardOptions options{.seed = problem.options.seed()};
  options.limits.min_leaf_rows = std::clamp(static_cast<int>(problem.training.size() / 50), 3, 20);
  options.limits = problem.Limits(options.limits);
  NSNT_ASSIGN_OR_RETURN(const std::optional<Committee> committee,
                        TrainCommitteeFor(problem, teaching));
  Teacher teacher = [&](const Table& table) { return committee->Scores(table, job); };
  if (committee) {
    options.teacher_loss = committee->unseen_loss;
    options.anchor_rounds = committee->coder.Rounds();
  } else {
    NSNT_ASSIGN_OR_RETURN(const Fit network, FitNeuralTree(problem, teaching));
    teacher = [predictor = network.predictor](const Table& table) {
      return predictor.Scores(table);
    };
  }
  NSNT_ASSIGN_OR_RETURN(FittedCard fitted,
                        HardenToCard(problem.Set(), teacher, options, job.Part(kTeacherShare, 1)));
  for (Scorecard::Item& item : fitted.card.items) {
    for (Curve& curve : item.curves) {
      for (const double code : problem.data.schema.features[item.feature].special_codes)
        curve.codes.push_back({.at = code, .points = curve.At(code)});
    }
    if (std::ranges::none_of(item.curves, &Curve::IsTooSteep)) continue;
    return InvalidArgument("column ", QuoteText(problem.data.schema.features[item.feature].name),
                           " varies too little for a curve's slope; give it in smaller units");
  }
  return Fit{.predictor = {.tree = std::move(fitted.tree),
                           .shape = CardShape(std::move(fitted.card)),
                           .objective = problem.objective,
                           .floor = FloorOf(problem)}};
}

}  // namespace nsnt
