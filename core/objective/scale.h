#ifndef NSNT_CORE_OBJECTIVE_SCALE_H_
#define NSNT_CORE_OBJECTIVE_SCALE_H_

#include "core/data/table.h"
#include "core/objective/objective.h"

namespace nsnt {

// Standardises a number: z = (number - center) / scale.
struct Scale {
  double center = 0;
  double scale = 1;
};

// The scale in which scores are trained: the mean and standard deviation over `rows` of a target
// that the scores predict directly, or else the identity.
Scale TargetScale(const Dataset& data, const Objective& objective, RowSpan rows);

}  // namespace nsnt

#endif  // NSNT_CORE_OBJECTIVE_SCALE_H_
