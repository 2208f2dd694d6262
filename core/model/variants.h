#ifndef NSNT_CORE_MODEL_VARIANTS_H_
#define NSNT_CORE_MODEL_VARIANTS_H_

#include <span>
#include <vector>

#include "core/model/predictor.h"

namespace nsnt {

// One row's cells, by feature.
using Cells = std::vector<double>;

// A new cell for one feature.
struct Edit {
  int feature = 0;
  double cell = 0;
};

// The scores of `row` with each of `edits` alone. They are evaluated in batches, since a network is
// vectorised across rows.
ScoreMatrix ScoreVariants(const Predictor& predictor, const Cells& row,
                          std::span<const Edit> edits);

// The table that holds just `row`.
Table OneRowTable(const Cells& row);

inline bool SameCell(double a, double b) { return a == b || (IsMissing(a) && IsMissing(b)); }

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_VARIANTS_H_
