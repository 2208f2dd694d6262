// Choosing and changing the threshold of a model of two classes.
#ifndef NSNT_CORE_ASSESS_CUTOFF_H_
#define NSNT_CORE_ASSESS_CUTOFF_H_

#include <optional>

#include "absl/status/statusor.h"
#include "core/assess/scored_rows.h"
#include "core/model/model.h"
#include "nsnt/v1/assessment.pb.h"

namespace nsnt {

struct ErrorCosts {
  double false_positive = 0;
  double false_negative = 0;
};

// What a threshold is chosen by: a share if there is one, or else the costs.
struct CutoffAim {
  std::optional<ErrorCosts> costs;
  std::optional<double> approve_share;  // The least to predict negative.
  std::optional<double> flag_share;     // The most to predict positive.

  bool IsEmpty() const { return !costs && !approve_share && !flag_share; }
};

// FAILED_PRECONDITION unless `model` chooses between two classes, and INVALID_ARGUMENT unless its
// positive class is known, any costs are above zero and there is at most one share, between 0
// and 1.
absl::Status CheckAim(const Model& model, const CutoffAim& aim);

// For an aim that passed CheckAim. INVALID_ARGUMENT if the rows lack a class.
absl::StatusOr<v1::CutoffChoice> ChooseCutoff(const ScoredRows& scored, const CutoffAim& aim);

// `model` with another threshold. Its options say so, and its report loses what held only at the
// old one. It needs the same model as above, and a `threshold` between 0 and 1.
absl::StatusOr<Model> WithThreshold(const Model& model, double threshold);

}  // namespace nsnt

#endif  // NSNT_CORE_ASSESS_CUTOFF_H_
