#ifndef NSNT_CORE_MODEL_VARIANTS_H_
#define NSNT_CORE_MODEL_VARIANTS_H_

#include <cstdint>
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

enum class Edits : uint8_t {
  kEachAlone,  // Variant i is the row with edit i.
  kPiledUp,    // Variant i is the row with edits 0 to i.
};

// The scores of a variant of `row` for each edit. They are evaluated in batches, since a network is
// vectorised across rows.
ScoreMatrix ScoreVariants(const Predictor& predictor, Cells row, std::span<const Edit> edits,
                          Edits mode);

// The table that holds just `row`.
Table OneRowTable(const Cells& row);

inline bool SameCell(double a, double b) { return a == b || (IsMissing(a) && IsMissing(b)); }

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_VARIANTS_H_
