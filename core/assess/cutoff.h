// Choosing and changing the threshold of a model of two classes.
#ifndef NSNT_CORE_ASSESS_CUTOFF_H_
#define NSNT_CORE_ASSESS_CUTOFF_H_

#include "absl/status/statusor.h"
#include "core/assess/scored_rows.h"
#include "core/model/model.h"
#include "nsnt/v1/assessment.pb.h"

namespace nsnt {

struct ErrorCosts {
  double false_positive = 0;
  double false_negative = 0;
};

// FAILED_PRECONDITION unless `model` chooses between two classes, and INVALID_ARGUMENT unless its
// positive class is known and both costs are above zero.
absl::Status CheckCosts(const Model& model, ErrorCosts costs);

// For costs that passed CheckCosts. INVALID_ARGUMENT if the rows lack a class.
absl::StatusOr<v1::CutoffChoice> ChooseCutoff(const ScoredRows& scored, ErrorCosts costs);

// `model` with another threshold. Its options say so, and its report loses what held only at the
// old one. It needs the same model as above, and a `threshold` between 0 and 1.
absl::StatusOr<Model> WithThreshold(const Model& model, double threshold);

}  // namespace nsnt

#endif  // NSNT_CORE_ASSESS_CUTOFF_H_
