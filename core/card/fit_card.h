// Fitting a scorecard: a curve for each feature, and a small tree for the interactions. It seeks
// the least deviance on the real rows, where every part of the card has a price; see recipe.h.
#ifndef NSNT_CORE_CARD_FIT_CARD_H_
#define NSNT_CORE_CARD_FIT_CARD_H_

#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/card/column.h"
#include "core/curve/scorecard.h"
#include "core/objective/training_set.h"
#include "core/tree/growth.h"

namespace nsnt {

struct CardOptions {
  GrowthLimits limits;                                   // See UsualCardLimits.
  size_t max_conditions = CardRecipe::kUsualConditions;  // The columns that one rule may read.
  int max_columns = CardRecipe::kMostColumns;
  std::vector<ColumnPlan> plans;  // For each feature.
  // After this, the best card so far is kept.
  std::optional<std::chrono::steady_clock::time_point> deadline;
  uint64_t seed = 0;  // It only draws the sample of a very large table.
  CardRecipe recipe;
};

// The limits on the rules of a card that is fitted to so many `rows`, unless others are asked for.
GrowthLimits UsualCardLimits(size_t rows, const CardRecipe& recipe);

struct FittedCard {
  Tree tree;  // Each leaf holds its points.
  Scorecard card;
};

// Where `set` has validation rows, they decide whether the card has rules. Fails only when
// cancelled.
absl::StatusOr<FittedCard> FitCard(const TrainingSet& set, const CardOptions& options,
                                   const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_CARD_FIT_CARD_H_
