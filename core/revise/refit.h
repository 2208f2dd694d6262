// Fitting a stored model again, with its structure kept. `data` has every outcome that it predicts.
#ifndef NSNT_CORE_REVISE_REFIT_H_
#define NSNT_CORE_REVISE_REFIT_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/export/card_sheet.h"
#include "core/model/model.h"

namespace nsnt {

// Newton's method takes the cube of this in time.
inline constexpr int64_t kMostRefittedLines = 2'000;

// Fits the points of the lines of a sound sheet that are not held. Weights stay, and so do trends
// unless the held lines break them. A curve with no held band, knot or group averages zero over
// the rows of its free lines, which makes a gap that is held at zero a neutral one.
absl::Status RefitCard(const Model& model, const Dataset& data, const Job& job, CardSheet& sheet);

struct Recalibrated {
  Predictor predictor;
  // The new score is `factor` times the old, plus `shift`.
  double factor = 1;
  double shift = 0;
};

// Fits the level of the model's one score, and `with_slope` its factor too.
absl::StatusOr<Recalibrated> Recalibrate(const Model& model, const Dataset& data, bool with_slope,
                                         const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_REVISE_REFIT_H_
