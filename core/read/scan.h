#ifndef NSNT_CORE_READ_SCAN_H_
#define NSNT_CORE_READ_SCAN_H_

#include <cfloat>
#include <cstddef>
#include <span>

namespace nsnt {

struct OddCells {
  size_t missing = 0;
  size_t outside = 0;
};

// Counts the cells that are missing, and those outside [least, greatest], at the speed of memory.
OddCells CountOddCells(std::span<const double> cells, double least, double greatest);

// `outside` counts the infinities.
inline OddCells CountNonFinite(std::span<const double> cells) {
  return CountOddCells(cells, -DBL_MAX, DBL_MAX);
}

}  // namespace nsnt

#endif  // NSNT_CORE_READ_SCAN_H_
