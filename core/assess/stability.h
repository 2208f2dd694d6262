// The population stability index (PSI) of each feature.
#ifndef NSNT_CORE_ASSESS_STABILITY_H_
#define NSNT_CORE_ASSESS_STABILITY_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/data/table.h"
#include "core/model/model.h"
#include "nsnt/v1/assessment.pb.h"

namespace nsnt {

// The bins of each feature over the training `rows`. They are incomplete if `job` is cancelled.
std::vector<v1::FeatureBins> BinFeatures(const Dataset& data, RowSpan rows, const Job& job);

// Whether stored `bins` suit `feature`. A model file may come from anyone.
bool BinsFit(const v1::FeatureBins& bins, const Feature& feature);

// Each feature's shift from the bins in the model's report, the largest first. None where the
// report has no bins, or has ones that do not fit the schema.
absl::StatusOr<std::vector<v1::FeatureShift>> MeasureShifts(const Model& model, const Dataset& data,
                                                            const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_ASSESS_STABILITY_H_
