// Every division of a table's rows. Where the data has groups, no group lies on both sides of one.
// Where it has times, rows to check are later than every row to fit, unless a comment says
// otherwise.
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

// Sets about `share` of `rows` aside: the latest, or without times at random, evenly over classes
// and arms. `fit` always keeps a row, so `check` can be empty. With both times and groups, a group
// that spans the cut keeps its rows of one side only, so some rows can be on neither.
Fold SetAside(const Dataset& data, RowSpan rows, double share, Random random);

// All of `rows` if there are at most `count`, or else about that many, evenly over classes and
// arms. A sample is no division, so it heeds neither times nor groups.
RowList SampleRows(const Dataset& data, RowSpan rows, size_t count, Random random);

// Folds to make a choice on: MixedFolds or, with times, successive stretches of the later half of
// the rows, each with the rows before it. There are fewer than `count`, perhaps none, where the
// times or groups are too few.
std::vector<Fold> CrossValidationFolds(const Dataset& data, RowSpan rows, int count, Random random);

// Folds that check each row once, evenly over classes and arms, whatever its time. `count` is at
// least 2. There are at most as many folds as groups or rows, and none for just one.
std::vector<Fold> MixedFolds(const Dataset& data, RowSpan rows, int count, Random random);

// Halves of all times alike. They are not balanced over classes or arms, since balancing would tie
// the rows that estimate the leaves to the outcomes that chose the splits.
Fold RandomHalves(const Dataset& data, RowList rows, Random random);

// How many groups `rows` belong to. The data has groups.
size_t CountGroups(const Dataset& data, RowSpan rows);

}  // namespace nsnt

#endif  // NSNT_CORE_DATA_FOLDS_H_
