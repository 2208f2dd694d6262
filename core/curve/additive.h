// Curves of single inputs, fitted together on their bins.
#ifndef NSNT_CORE_CURVE_ADDITIVE_H_
#define NSNT_CORE_CURVE_ADDITIVE_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/objective/training_set.h"
#include "core/tree/bins.h"

namespace nsnt {

// One input of an additive model, with a bin for every row of the data.
struct AdditiveInput {
  BinnedFeature binned;
  bool ordered = false;  // The bins are ascending ranges of a number, rather than categories.
};

struct AdditiveSettings {
  // The share of each step that a number's curve takes. Lower is smoother, and takes more rounds.
  double number_rate = 0.15;
  // The same for categories, which their ridge already holds back.
  double category_rate = 0.25;
  // A step is shrunk by 1 - noise_price x variance / gain, so that a useless number stays flat.
  double noise_price = 3;
  int most_rounds = 150;
  int patience = 6;  // Rounds without a better loss on the check rows.
};

// A row's scores are `constant` plus each input's entry for the row's bin.
struct AdditiveModel {
  std::vector<double> constant;
  std::vector<ScoreMatrix> tables;  // For each input, a row for each bin.
  int rounds = 0;                   // That fitted it.
  // For each input of categories and each score: with this many rows, a category's own mean is as
  // much noise as effect.
  ScoreMatrix noise_rows;

  // The scores of the first `rows` rows of `inputs`.
  ScoreMatrix Scores(std::span<const AdditiveInput> inputs, size_t rows) const;
};

// Boosts one input at a time, in turn, and stops early on the validation rows of `set`, if
// it has any; no row may be listed twice. A number takes steps of up to three flat pieces.
// Categories move toward their ridge estimates, with a ridge that is estimated as for random
// effects. Fails only when cancelled.
absl::StatusOr<AdditiveModel> FitAdditive(std::span<const AdditiveInput> inputs,
                                          const TrainingSet& set, const AdditiveSettings& settings,
                                          const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_CURVE_ADDITIVE_H_
