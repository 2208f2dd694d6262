#ifndef NSNT_CORE_CARD_RECIPE_H_
#define NSNT_CORE_CARD_RECIPE_H_

#include <algorithm>
#include <cstddef>

namespace nsnt {

// The tuned numbers of a scorecard.
struct CardRecipe {
  // These keep the card readable, and are promised.
  static constexpr int kUsualRules = 16;
  static constexpr int kUsualConditions = 4;
  static constexpr int kMostPieces = 12;
  static constexpr int kMostGroups = 12;
  static constexpr int kMostWeights = 3;
  static constexpr int kMostColumns = 128;

  // Prices. Each part of a card must lower the deviance of the real rows by its price, counted in
  // units of their noise. On that scale a useless coefficient saves 1 on average, and 3.84 once in
  // twenty times. A price is higher where the part is chosen among more candidates. Higher prices
  // give a shorter card that misses more small effects.

  double column_price = 4;  // With ten candidate columns; it grows with their logarithm.
  double piece_price = 3;   // A slope, a step or a group.
  double flat_price = 5;    // A flat piece between two slopes.
  double end_price = 2;     // Flat ends that hold a tenth of the rows or more.
  double steep_price = 2;  // Times the logarithm of how far a slope is under a quarter of the rows.
  double turn_price = 10;  // A change of direction.
  double digit_price = 1;  // For each further digit in a knot or threshold.
  double own_price = 3;    // Points of its own for a gap or the rare labels.
  double code_price = 0.5;  // For a special code, which needs none if another column's serves.
  // The share of the marginal likelihood's charge that labels pay for their degrees of freedom. It
  // is under 1 since that charge ignores what the other columns have already fitted.
  double freedom_share = 0.8;
  double rule_price = 14;
  double class_price = 2;  // Added to a rule's for each class past the second.
  double label_price = 1;  // Added to a rule's for each label that its condition sorts.
  double weight_price = 4;
  double zero_share = 0.4;    // Of that price, for a weight of 0, which is easier to read.
  double chance_saving = 10;  // A curve that saves s is scaled by 1 - this / s, at least a half.
  // On a larger table prices grow with the rows, so that a part must also matter.
  double priced_rows = 100'000;
  // The least noise, as a share of a constant's, which bounds the card of an exact formula.
  double least_noise = 1e-3;

  // Support.

  // The rows and events that each level of a curve rests on; a rule needs twice as many. A small
  // table needs fewer.
  double least_rows = 30;
  double least_events = 10;
  // Rarer labels are pooled as one. If they hold more than this share of the rows, that would lose
  // most of the column, and each is only shrunk toward the mean.
  double least_label_rows = 10;
  double most_pooled_share = 0.1;
  double least_rule_share = 0.01;  // Of the rows.
  double least_band_share = 0.05;  // Of the rows, between two bounds on one column in a rule.
  // About this many rows of a number, within these shares, may have their errors capped, and only
  // beyond this many standard deviations. More steadies the card, but flattens a real extreme.
  double capped_rows = 60;
  double least_capped_share = 0.002;
  double most_capped_share = 0.005;
  double least_cap = 5;
  // One over the prior variance of a step in log-odds or a logarithm. It keeps the points of rows
  // with one outcome finite.
  double step_prior = 0.05;
  double weight_prior = 1.5;  // The same for a weight's distance from 1.

  // The search. More of each of these finds a slightly better card in more time.

  size_t most_rows = 250'000;      // Of a sample that stands for a larger table.
  size_t most_scores = 5'000'000;  // Its rows times classes.
  size_t edges = 64;               // Evenly spread places for a knot; each tail has a few more.
  // A part enters at this share of its price, since it is worth more once the others adjust.
  double entry_share = 0.5;
  double longest_step = 3;  // Of one bin in one refit, beyond which a deviance is not quadratic.
  int most_passes = 6;      // Over the curves, at the start and the end.
  int round_passes = 2;     // The same for each new tree.
  int fresh_rounds = 4;     // That grow the whole tree again.
  int partial_rounds = 10;  // That grow a part of it again.
  int patience = 4;         // Of those in a row without a better card.
  size_t weighted_columns = 24;  // The strongest curves, which a rule may weight.
  size_t checked_cuts = 6;       // Of a node's columns, how many get an exact fit of both sides.
  double tied_deviations = 2;    // Cuts whose savings differ by under so many square roots tie.
  size_t most_cut_labels = 16;   // A column of more labels is cut only between its groups.

  double LeastRows(double table_rows) const { return std::clamp(table_rows / 30, 3.0, least_rows); }
  double CappedRows(double table_rows) const {
    return std::clamp(capped_rows, least_capped_share * table_rows, most_capped_share * table_rows);
  }
};

}  // namespace nsnt

#endif  // NSNT_CORE_CARD_RECIPE_H_
