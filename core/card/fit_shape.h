#ifndef NSNT_CORE_CARD_FIT_SHAPE_H_
#define NSNT_CORE_CARD_FIT_SHAPE_H_

#include <span>

#include "core/card/ramps.h"

namespace nsnt::card_fit {

struct ShapeFit {
  Shape shape;
  double profit = 0;  // The deviance that it saves over a constant, in units, less its price.
};

// The shape that pays best, given the sums of each of a column's `bins`. It is flat where none
// pays. The search starts from `present`.
ShapeFit FitShape(const Column& column, std::span<const Sums> bins, const Shape& present,
                  const Pricing& pricing);

}  // namespace nsnt::card_fit

#endif  // NSNT_CORE_CARD_FIT_SHAPE_H_
