#include <algorithm>
#include <utility>

#include "core/base/advice.h"
#include "core/base/status_macros.h"
#include "core/card/fit_card.h"
#include "core/data/text.h"
#include "core/train/distilled.h"
#include "core/train/fit.h"
#include "core/train/unseen.h"

namespace nsnt {
namespace {

CardOptions CardOptionsFor(const Problem& problem) {
  const v1::TrainOptions& given = problem.options;
  CardOptions options{.deadline = AfterShareOfBudget(problem, 1), .seed = given.seed()};
  options.limits = problem.Limits(UsualCardLimits(problem.training.size(), options.recipe));
  if (given.has_max_depth()) options.max_conditions = given.max_depth();
  if (given.has_max_columns()) options.max_columns = given.max_columns();
  if (given.network().has_epochs()) options.recipe.most_passes = given.network().epochs();
  for (int feature = 0; feature < problem.data.schema.FeatureCount(); ++feature) {
    const Feature& described = problem.data.schema.features[feature];
    options.plans.push_back({.trend = problem.trends[feature],
                             .steps = given.steps(),
                             .codes = described.special_codes,
                             .order = described.order});
    if (!problem.breaks.empty()) options.plans.back().breaks = problem.breaks[feature];
  }
  return options;
}

}  // namespace

absl::StatusOr<Fit> FitScorecard(const Problem& problem, const Job& job) {
  NSNT_ASSIGN_OR_RETURN(FittedCard fitted, FitCard(problem.Set(), CardOptionsFor(problem), job));
  for (const Scorecard::Item& item : fitted.card.items) {
    if (std::ranges::none_of(item.curves, &Curve::IsTooSteep)) continue;
    return InvalidArgument("column ", QuoteText(problem.data.schema.features[item.feature].name),
                           " varies too little for a curve's slope; give it in smaller units");
  }
  return Fit{.predictor = {.tree = WithUnseenAsTypical(std::move(fitted.tree), problem),
                           .shape = CardShape(WithUnseenAsTypical(std::move(fitted.card), problem)),
                           .objective = problem.objective,
                           .floor = FloorOf(problem)}};
}

}  // namespace nsnt
