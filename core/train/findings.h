// What the training report says of single features.
#ifndef NSNT_CORE_TRAIN_FINDINGS_H_
#define NSNT_CORE_TRAIN_FINDINGS_H_

#include <vector>

#include "core/base/advice.h"
#include "core/base/job.h"
#include "core/model/model.h"
#include "core/train/problem.h"

namespace nsnt {

// Fills in the report's importance from an even sample of `rows`. `model` has its evidence.
void AddImportance(const Table& table, RowSpan rows, const Job& job, Model& model);

// Adds a warning to a scorecard's report for each column that is best left blank: in a sample of
// `rows`, a gap there lowers the score materially on average, and hardly ever raises it.
void WarnOfRewardedGaps(const Table& table, RowSpan rows, Model& model);

// A warning for each of the problem's trends that its training rows clearly run against: what
// `predictor` leaves unexplained moves the other way as the feature rises.
std::vector<Advice> FindDisagreements(const Problem& problem, const Predictor& predictor);

}  // namespace nsnt

#endif  // NSNT_CORE_TRAIN_FINDINGS_H_
