// The criterion that scores an oblique split, given the projections of its rows.
#ifndef NSNT_CORE_TREE_OBLIQUE_CRITERION_H_
#define NSNT_CORE_TREE_OBLIQUE_CRITERION_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/data/table.h"
#include "core/tree/criterion.h"

namespace nsnt {

// The space between two neighbouring projections, where a threshold can go.
struct Gap {
  double gain = kNoGain;
  double low = 0;
  double high = 0;
  bool reversed = false;  // For kAgreement: the rows above the gap belong on the left.
};

struct ObliqueCriterion {
  enum class Kind : uint8_t {
    // Lower the squared error of the response. Several outputs are classes, parted by twoing.
    kPurity,
    // Send rows with a response of 1 right and those with -1 left. The gain is half of the weight
    // that agrees less the weight that does not.
    kAgreement,
  };

  // A row whose response is `value` for one output, and zero for the others.
  struct Member {
    RowIndex row = 0;
    uint32_t output = 0;
    double value = 0;
    double weight = 0;  // At 0, the row counts only towards `min_child_rows`.
  };

  Kind kind = Kind::kPurity;
  size_t outputs = 1;
  std::vector<Member> members;
  size_t min_child_rows = 1;
  double term_price = 0;  // The gain that each term after the first must bring.

  // The best gap in the members' `projections`. Its gain is kNoGain if there is none.
  Gap BestGap(std::span<const double> projections) const;

  // `sides` places each member between left (-1) and right (1). Writes slopes proportional to the
  // gain's derivative with respect to each of those values. They are not finite if all members are
  // on one side.
  void Slopes(std::span<const float> sides, std::span<float> slopes) const;
};

}  // namespace nsnt

#endif  // NSNT_CORE_TREE_OBLIQUE_CRITERION_H_
