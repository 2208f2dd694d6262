// Short curves from long tables, by dynamic programming.
#ifndef NSNT_CORE_CURVE_SIMPLIFY_H_
#define NSNT_CORE_CURVE_SIMPLIFY_H_

#include <vector>

#include "core/curve/curve.h"
#include "core/objective/trend.h"

namespace nsnt {

// What a curve should give for one bin of a feature.
struct CurveTarget {
  double at = 0;  // The bin's number.
  double points = 0;
  double weight = 0;
};

// A curve's size, and the squared error that each further piece must save.
struct CurveBudget {
  int most_parts = 1;
  double part_price = 0;
};

// The knots of a continuous curve of few straight pieces that is close to `targets` in weighted
// squared error and follows `trend`. Each knot is at a target. `targets` is not empty, ascends
// strictly, and has weights above zero.
std::vector<Curve::Knot> FitPieces(std::vector<CurveTarget> targets, CurveBudget budget,
                                   Trend trend);

}  // namespace nsnt

#endif  // NSNT_CORE_CURVE_SIMPLIFY_H_
