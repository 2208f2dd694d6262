// Any teacher as a scorecard: one curve for each feature, and a small tree for the interactions.
#ifndef NSNT_CORE_HARDEN_SCORECARD_H_
#define NSNT_CORE_HARDEN_SCORECARD_H_

#include "absl/status/statusor.h"
#include "core/curve/scorecard.h"
#include "core/distill/extra_rows.h"
#include "core/harden/harden.h"

namespace nsnt {

// The tuned numbers of a scorecard. docs/scorecard.md describes its steps.
struct CardRecipe {
  // These four keep the card readable, and are promised.
  static constexpr int kMostRules = 32;
  static constexpr int kMostPieces = 12;
  static constexpr int kMostGroups = 12;
  static constexpr int kMostWeights = 3;

  // The teacher answers a sample of the real rows, topped up with extra rows.
  size_t most_real_rows = 150'000;
  ExtraRows extra = {.wanted_rows = 50'000,
                     .reach = {.neighbours = 10,
                               .least_step = -0.2,
                               .most_step = 1,
                               .stray_share = 0.04,
                               .unseen_share = 0.5}};
  size_t bins = 128;  // The places where a number's curve may bend.
  // Each round grows the tree on what the curves leave: all of it afresh, or later only its last
  // splits. The round's passes then polish the splits and refit the curves.
  int fresh_rounds = 8;
  int regrowing_rounds = 2;
  int most_passes = 4;
  size_t search_rows = 4000;  // Of a node, to find its split on.
  // A rare category's points are shrunk as if it had this many more rows, of no effect.
  double category_prior_rows = 1;
  // Of classes, a row counts by p (1 - p) plus this, so that sure rows are still ranked well.
  double least_curvature = 0.005;

  // Many cards fit a teacher about equally well, and its own noise would choose among them. These
  // hold the card near the plain curves of the real rows instead. They are in full force where the
  // target is nearly all noise, and fade as it becomes predictable.
  double anchor_pull = 3;   // A curve's distance from its anchor counts this much beside its error.
  double weight_ridge = 3;  // A weight moves 1 / (1 + this) of the way from 1 to its best value.
  double noisy_rule_price = 30;  // Added to `rule_price`.

  // A piece or group must save this share of the teacher's own loss, or else `least_price_rows`
  // rows' worth of it, whichever is more. Higher gives a shorter card.
  double part_price = 1e-5;
  double least_price_rows = 0.1;
  // What the card's other parts must save, in pieces.
  double weight_price = 2;
  double feature_price = 5;
  double rule_price = 15;
};

struct CardOptions {
  GrowthLimits limits = {.max_leaves = CardRecipe::kMostRules, .min_leaf_rows = 5};
  // The teacher's mean loss on rows that it has not seen; a squared error is in standard units.
  double teacher_loss = 0;
  int anchor_rounds = 0;  // Of the plain curves; see FitAdditive. With none, the anchors are flat.
  uint64_t seed = 0;
  CardRecipe recipe;
};

struct FittedCard {
  Tree tree;  // Each leaf holds its points.
  Scorecard card;
};

// Fits a scorecard that imitates `teacher` around the rows of `set`, and follows its trends. Row
// limits count real rows only. Fails only when cancelled.
absl::StatusOr<FittedCard> HardenToCard(const TrainingSet& set, const Teacher& teacher,
                                        const CardOptions& options, const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_HARDEN_SCORECARD_H_
