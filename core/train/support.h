// Whether the rows can support a model and its figures.
#ifndef NSNT_CORE_TRAIN_SUPPORT_H_
#define NSNT_CORE_TRAIN_SUPPORT_H_

#include <optional>

#include "core/base/advice.h"
#include "core/model/predictor.h"
#include "core/train/problem.h"

namespace nsnt {

// A warning if the problem supports no more than a constant: only a handful of its rows differ from
// the rest in their target, and no column singles those out beyond chance.
std::optional<Advice> FindTooFewEvents(const Problem& problem);

// One rule, which gives every row the same answer.
Fit FitConstant(const Problem& problem);

// A warning of rare classes that have too few rows among `training`, or among `scored`, the rows of
// the report's figures.
std::optional<Advice> FindRareClasses(const Dataset& data, RowSpan training, RowSpan scored);

// A warning unless `predictor` does better on `scored` than the mean of the training rows would.
std::optional<Advice> CompareWithConstant(const Problem& problem, const Predictor& predictor,
                                          RowSpan scored);

}  // namespace nsnt

#endif  // NSNT_CORE_TRAIN_SUPPORT_H_
