// Marks for the leaves whose figures should be doubted.
#ifndef NSNT_CORE_MODEL_LEAF_FLAGS_H_
#define NSNT_CORE_MODEL_LEAF_FLAGS_H_

#include <cstdint>
#include <span>

#include "core/model/model.h"

namespace nsnt {

// Sets `thin` and `end_cut` in the evidence of `model`, and warns of both in its report.
// `leaf_rows` counts the training rows that reach each leaf.
void FlagDoubtfulLeaves(std::span<const int64_t> leaf_rows, Model& model);

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_LEAF_FLAGS_H_
