#ifndef NSNT_CORE_OBJECTIVE_TRAINING_SET_H_
#define NSNT_CORE_OBJECTIVE_TRAINING_SET_H_

#include "core/data/folds.h"
#include "core/data/table.h"
#include "core/objective/objective.h"
#include "core/objective/trend.h"

namespace nsnt {

// What a method learns from. It refers to its data and rows, and does not own them.
struct TrainingSet {
  const Dataset& data;
  Objective objective;
  RowSpan rows;  // The rows to fit; never empty.
  // Rows to select on, never to fit. Where there are none, a method that needs some takes them from
  // `rows` (see folds.h) and may refit on all of those afterwards.
  RowSpan validation;
  Trends trends;

  // The same problem on fewer rows, without validation rows.
  TrainingSet On(RowSpan fewer) const { return {data, objective, fewer, {}, trends}; }

  // The same problem on the rows to fit of `fold`, with its others for validation.
  TrainingSet On(const Fold& fold) const { return {data, objective, fold.fit, fold.check, trends}; }

  // The validation rows to check on where there are any, or else `share` of `rows` set aside.
  Fold CheckFold(double share, Random random) const {
    if (validation.empty()) return SetAside(data, rows, share, random);
    return {.fit = {rows.begin(), rows.end()}, .check = {validation.begin(), validation.end()}};
  }
};

}  // namespace nsnt

#endif  // NSNT_CORE_OBJECTIVE_TRAINING_SET_H_
