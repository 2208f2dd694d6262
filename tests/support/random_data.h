// Seeded tables and trees for property tests.
#ifndef NSNT_TESTS_SUPPORT_RANDOM_DATA_H_
#define NSNT_TESTS_SUPPORT_RANDOM_DATA_H_

#include <cstddef>

#include "core/base/random.h"
#include "core/data/table.h"
#include "core/objective/training_set.h"
#include "core/tree/tree.h"

namespace nsnt {

struct DataShape {
  size_t rows = 200;
  int numeric = 4;      // Named x0, x1, ...; on different scales, and x1 holds whole numbers.
  int categorical = 2;  // Named c0, c1, ...; with 3, 4, ... categories.
  int classes = 0;      // 0 for regression.
  double missing_share = 0.1;
};

// A table whose target depends on its features, with a little noise.
Dataset RandomDataset(const DataShape& shape, Random& random);

inline TrainingSet SetOf(const Dataset& data, RowSpan rows, RowSpan validation = {}) {
  return {data, ChooseObjective(data.schema), rows, validation};
}

struct RandomTreeOptions {
  int leaves = 8;
  int scores = 1;
  bool oblique = false;   // Some splits are oblique.
  bool formulas = false;  // Leaves hold clamped formulas rather than constants.
};

// A tree with every kind of split. Some of its leaves may be unreachable.
Tree RandomTree(const Dataset& data, const RandomTreeOptions& shape, Random& random);

// The rows of `data`, then copies of them that sit on each axis threshold of `tree` and one ulp
// either side, or hold an unseen category.
Table WithEdgeRows(const Dataset& data, const Tree& tree);

}  // namespace nsnt

#endif  // NSNT_TESTS_SUPPORT_RANDOM_DATA_H_
