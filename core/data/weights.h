#ifndef NSNT_CORE_DATA_WEIGHTS_H_
#define NSNT_CORE_DATA_WEIGHTS_H_

#include "core/data/table.h"

namespace nsnt {

// Scales the weights of `data`, which has rows, to a mean near 1 and sets its `weight_unit`. The
// factor is a power of two, which changes no ratio.
void NormalizeWeights(Dataset& data);

}  // namespace nsnt

#endif  // NSNT_CORE_DATA_WEIGHTS_H_
