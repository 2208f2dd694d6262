#ifndef NSNT_CORE_TREE_SORT_H_
#define NSNT_CORE_TREE_SORT_H_

#include <cstdint>
#include <vector>

namespace nsnt {

struct Keyed {
  double key = 0;  // Not NaN.
  uint32_t index = 0;
};

// A stable ascending sort, in about linear time: several times faster than std::sort on the
// columns and projections that split search spends its time on.
void SortByKey(std::vector<Keyed>& items);

}  // namespace nsnt

#endif  // NSNT_CORE_TREE_SORT_H_
