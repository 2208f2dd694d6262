#ifndef NSNT_CORE_ASSESS_METRICS_H_
#define NSNT_CORE_ASSESS_METRICS_H_

#include <optional>
#include <string>

#include "core/data/table.h"
#include "core/model/model.h"
#include "core/objective/objective.h"
#include "nsnt/v1/training.pb.h"

namespace nsnt {

// How well `outputs` (see Answers), which has an entry for each of `rows`, predicts `data`. Rows
// count by their weights. Errors are those of the totals for the rows' exposures.
v1::Scores ScoreOutputs(const ScoreMatrix& outputs, const DecisionRule& decision,
                        const Dataset& data, RowSpan rows);

// The field of `scores` called `name`, which is one of its optional numbers, if it is set.
std::optional<double> ScoreNamed(const v1::Scores& scores, const std::string& name);

v1::ModelSize SizeOf(const Predictor& predictor);

}  // namespace nsnt

#endif  // NSNT_CORE_ASSESS_METRICS_H_
