#include "core/read/scan.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <vector>

#include "core/base/random.h"

namespace nsnt {
namespace {

TEST(Scan, CountsOddCellsAtAnyLengthAndPlace) {
  const std::array<double, 8> choices = {-1, 0, 2, -1.5, 2.5, HUGE_VAL, -HUGE_VAL, NAN};
  Random random(0);
  std::vector<double> cells;
  std::array<size_t, 8> drawn = {};
  while (cells.size() < 40) {
    const OddCells odd = CountOddCells(cells, -1, 2);
    EXPECT_EQ(odd.missing, drawn[7]);
    EXPECT_EQ(odd.outside, drawn[3] + drawn[4] + drawn[5] + drawn[6]);
    EXPECT_EQ(CountNonFinite(cells).outside, drawn[5] + drawn[6]);
    const size_t choice = random.Below(choices.size());
    cells.push_back(choices[choice]);
    ++drawn[choice];
  }
}

}  // namespace
}  // namespace nsnt
