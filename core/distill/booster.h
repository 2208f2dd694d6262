#ifndef NSNT_CORE_DISTILL_BOOSTER_H_
#define NSNT_CORE_DISTILL_BOOSTER_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/base/random.h"
#include "core/distill/boosted_tree.h"
#include "core/distill/coded_rows.h"
#include "core/objective/training_set.h"

namespace nsnt {

struct BoostSettings {
  // Start from the sum of the curves, so that trees hold only interactions; else from a constant.
  bool from_curves = false;
  int leaves = 31;  // At most 255.
  int min_leaf_rows = 10;
  double rate = 0.1;
  double ridge = 1;           // Added to each leaf's curvature.
  double row_share = 0.8;     // Of the rows, for each tree.
  double column_share = 0.7;  // Of the columns, for each tree.
  int most_trees = 1200;      // Over all scores.
  int patience = 20;          // Rounds without a better loss on the check rows.
};

// Gradient-boosted trees. They only ever teach, and are never stored or served.
class Booster {
 public:
  // `set` is over `coded.data`. Boosting stops early on its validation rows, if it has
  // any. Fails only when cancelled.
  static absl::StatusOr<Booster> Fit(const CodedRows& coded, const TrainingSet& set,
                                     const BoostSettings& settings, Random random, const Job& job);

  ScoreMatrix Scores(const CodedRows& coded, RowSpan rows) const;

  int TreeCount() const { return static_cast<int>(trees_.size()); }

 private:
  std::vector<double> constant_;  // Empty where the trees start from the curves.
  std::vector<BoostedTree> trees_;
};

}  // namespace nsnt

#endif  // NSNT_CORE_DISTILL_BOOSTER_H_
