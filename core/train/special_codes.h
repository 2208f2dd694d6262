// Finds numbers that are codes, such as -9 for "no record", in columns of quantities.
#ifndef NSNT_CORE_TRAIN_SPECIAL_CODES_H_
#define NSNT_CORE_TRAIN_SPECIAL_CODES_H_

#include <vector>

#include "core/base/job.h"
#include "core/data/table.h"

namespace nsnt {

// For each feature, the codes among `rows` that it does not list already, ascending. They are the
// few values that lie apart at one end of its range, where one of those values is frequent and
// breaks the target's trend, in this feature or in another where it lies apart too.
std::vector<std::vector<double>> FindSpecialCodes(const Dataset& data, RowSpan rows,
                                                  const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_TRAIN_SPECIAL_CODES_H_
