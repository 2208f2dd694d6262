// Conformal intervals for a row's own outcome. v1::StoredIntervals documents the fields.
#ifndef NSNT_CORE_MODEL_OUTCOME_INTERVALS_H_
#define NSNT_CORE_MODEL_OUTCOME_INTERVALS_H_

#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "core/data/table.h"
#include "core/objective/objective.h"
#include "core/tree/tree.h"
#include "nsnt/v1/model.pb.h"

namespace nsnt {

struct OutcomeIntervals {
  static constexpr size_t kMostTrees = 100;
  static constexpr size_t kMostMultiples = 999;  // Levels then come in steps of 0.001.
  // The trees do not read a feature of more categories, as its best subsets would be noise.
  static constexpr size_t kMostCategories = 32;

  double log_spread = 0;
  std::vector<Tree> trees;        // Over SpreadSchema.
  std::vector<double> multiples;  // Empty where the model gives no intervals.
  bool never_negative = false;

  // How far the outcome of `row` tends to lie from `prediction`, up to a factor that all rows
  // share.
  double Spread(const Objective& objective, Table::RowView row, double prediction,
                double exposure) const;
};

// The features of `schema`, then the prediction. One of too many categories becomes a blank.
Schema SpreadSchema(const Schema& schema);

v1::StoredIntervals ToStored(const OutcomeIntervals& intervals);
// As in codec.h, CheckModel does the rest of the checking.
absl::StatusOr<OutcomeIntervals> FromStored(const v1::StoredIntervals& stored,
                                            const Schema& schema);

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_OUTCOME_INTERVALS_H_
