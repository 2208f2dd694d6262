// What the data says about each leaf of a fitted model.
#ifndef NSNT_CORE_TRAIN_EVIDENCE_H_
#define NSNT_CORE_TRAIN_EVIDENCE_H_

#include <vector>

#include "core/data/table.h"
#include "core/model/model.h"
#include "core/model/predict.h"
#include "core/train/prepare.h"
#include "core/train/problem.h"

namespace nsnt {

// The evidence for each leaf of `fit`. Outcomes follow the row weights of `data`.
std::vector<v1::LeafEvidence> GatherEvidence(const Fit& fit, const Dataset& data,
                                             const Partition& parts, const Job& job = {});

// v1::TrainingReport::score_bands for `rows`, which are of `sample` and gave `outputs`.
std::vector<v1::ScoreBand> ScoreBands(const Model& model, const ScoreMatrix& outputs,
                                      const Dataset& data, RowSpan rows, v1::Sample sample);

// v1::TrainingReport::rule_fidelity on the rows that gave `answers`.
double RuleFidelity(const Model& model, const Answers& answers);

}  // namespace nsnt

#endif  // NSNT_CORE_TRAIN_EVIDENCE_H_
