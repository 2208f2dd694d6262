#ifndef NSNT_CORE_DISTILL_BOOSTED_TREE_H_
#define NSNT_CORE_DISTILL_BOOSTED_TREE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace nsnt {

// One byte for each of some rows.
inline constexpr size_t kByteBlockRows = 256;
struct alignas(64) ByteBlock {
  std::array<uint8_t, kByteBlockRows> rows;
};

// A tree as the order in which it was grown, which takes many rows down at once without branches.
struct BoostedTree {
  // Step i moves some of a leaf's rows to the new leaf i + 1.
  struct Step {
    uint32_t column = 0;
    uint8_t leaf = 0;
    uint8_t first_right_bin = 0;
    uint8_t missing_right = 0;

    // Less 1, the bin of missing cells wraps round to the top.
    bool GoesRight(uint8_t bin) const {
      return static_cast<uint8_t>(bin - missing_right) >=
             static_cast<uint8_t>(first_right_bin - missing_right);
    }
  };

  size_t score = 0;
  std::vector<Step> steps;
  std::vector<double> values;  // Of each leaf.

  // The leaf of each row of a block, given a block for each column.
  ByteBlock Leaves(const ByteBlock* columns) const;
};

}  // namespace nsnt

#endif  // NSNT_CORE_DISTILL_BOOSTED_TREE_H_
