#ifndef NSNT_CORE_ASSESS_METRICS_H_
#define NSNT_CORE_ASSESS_METRICS_H_

#include "core/data/table.h"
#include "core/model/model.h"
#include "core/objective/objective.h"
#include "nsnt/v1/training.pb.h"

namespace nsnt {

// How well `model` predicts `data`, which was read by its schema. Rows count by their weights.
v1::Scores Evaluate(const Model& model, const Dataset& data);

// The same for `outputs` (see Answers), which has an entry for each of `rows`. Errors are those of
// the totals for the rows' exposures.
v1::Scores ScoreOutputs(const ScoreMatrix& outputs, const DecisionRule& decision,
                        const Dataset& data, RowSpan rows);

v1::ModelSize SizeOf(const Predictor& predictor);

}  // namespace nsnt

#endif  // NSNT_CORE_ASSESS_METRICS_H_
