#ifndef NSNT_CORE_NETWORK_ENCODING_H_
#define NSNT_CORE_NETWORK_ENCODING_H_

#include <vector>

#include "core/data/table.h"
#include "core/network/spec.h"

namespace nsnt {

// How features become the signals that split units read.
struct Encoding {
  static constexpr int kNone = -1;

  struct Signals {
    int value = kNone;           // Of a number or date. It is 0 where the cell is missing.
    int first_category = kNone;  // Then one for each further category.
    int missing = kNone;         // Only for a feature with gaps.
  };

  // The front of a network: its scales, its inputs and perhaps a layer of curves.
  NetworkSpec front;
  std::vector<Signals> features;

  int SignalCount() const;

  // The value signal of `feature` for a cell that is present. It never falls as the cell rises.
  double Value(int feature, double cell) const;
};

// Leaves numbers as they are.
Encoding PlainEncoding(const Schema& schema);

// Maps each number's training range onto [0, 1], as the paper does.
Encoding UnitRangeEncoding(const Schema& schema);

// Centres each number on its median, scales it by its spread, and passes it through a curve: a
// linear unit over ramps between about `pieces` quantiles of `rows`. The curve starts as 2 asinh(z
// / 2), which squashes the tails, and can be trained like any other unit.
Encoding CurveEncoding(const Dataset& data, RowSpan rows, int pieces);

}  // namespace nsnt

#endif  // NSNT_CORE_NETWORK_ENCODING_H_
