#ifndef NSNT_CORE_CURVE_CURVE_H_
#define NSNT_CORE_CURVE_CURVE_H_

#include <span>
#include <vector>

#include "core/data/schema.h"

namespace nsnt {

// A function of one feature's cell: straight pieces for a number, or a table for categories.
struct Curve {
  struct Knot {
    double at = 0;
    double points = 0;
  };

  // For a number or date, at least one, in ascending order. The curve is straight from each to the
  // next, and flat beyond both ends. Two knots at one place are a jump: the later holds from there.
  std::vector<Knot> knots;
  // For a categorical feature, those of each category. Categories with equal points are a group.
  std::vector<double> category_points;
  double unseen_points = 0;  // Of a category that the schema lacks.
  double missing_points = 0;
  // For a number, its special codes in ascending order. They stand outside the knots.
  std::vector<Knot> codes;

  // Never outside the points of the two knots around `cell`, so that rounding reverses no trend.
  double At(double cell) const;

  // At for each of `cells`, to the last bit, several at a time.
  void AtEach(std::span<const double> cells, double* points) const;

  // Whether the slope of a piece overflows, so that no formula could state it.
  bool IsTooSteep() const;
};

}  // namespace nsnt

#endif  // NSNT_CORE_CURVE_CURVE_H_
