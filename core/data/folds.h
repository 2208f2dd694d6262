#ifndef NSNT_CORE_DATA_FOLDS_H_
#define NSNT_CORE_DATA_FOLDS_H_

#include <vector>

#include "core/base/random.h"
#include "core/data/table.h"

namespace nsnt {

// Rows to fit, and other rows to check the fit on. Both are in ascending order.
struct Fold {
  RowList fit;
  RowList check;
};

// Sets about `share` of `rows` aside at random, evenly over classes and arms. Each class and arm
// keeps a row to fit, so `check` can be empty.
Fold SetAside(const Dataset& data, RowSpan rows, double share, Random random);

// All of `rows` if there are at most `count`, or else about that many, as SetAside leaves them.
RowList SampleRows(const Dataset& data, RowSpan rows, size_t count, Random random);

// Cross-validation: `count` folds, evenly over classes and arms, that check each row once.
// `count` is at least 2 and at most the number of rows.
std::vector<Fold> CrossValidationFolds(const Dataset& data, RowSpan rows, int count, Random random);

// Halves that are not balanced over classes or arms, since balancing would tie the rows that
// estimate the leaves to the outcomes that chose the splits.
Fold RandomHalves(RowList rows, Random random);

}  // namespace nsnt

#endif  // NSNT_CORE_DATA_FOLDS_H_
