#ifndef NSNT_CORE_NETWORK_ENCODING_H_
#define NSNT_CORE_NETWORK_ENCODING_H_

#include <vector>

#include "core/curve/curve.h"
#include "core/data/table.h"
#include "core/network/spec.h"
#include "core/objective/training_set.h"

namespace nsnt {

// How features become the signals that split units read.
struct Encoding {
  static constexpr int kNone = -1;

  struct Signals {
    int value = kNone;           // Of a number or date. It is 0 where the cell is missing.
    int first_category = kNone;  // Then one for each further category; or kNone with lookups.
    int missing = kNone;         // Only for a feature with gaps.
    // A number's learned curve, or what is looked up for a category.
    std::vector<int> effects;
    // What the first of those is multiplied by to give the feature's share of the score, or 0.
    double score_per_effect = 0;
  };

  // The front of a network: its scales, its inputs and perhaps a layer of curves.
  NetworkSpec front;
  std::vector<Signals> features;

  int SignalCount() const;

  // The value signal of `feature` for a cell that is present. It never falls as the cell rises.
  double Value(int feature, double cell) const;

  // Each category's first effect signal, for a feature that has lookups.
  const std::vector<float>& CategoryValues(int feature) const;
};

// Leaves numbers as they are.
Encoding PlainEncoding(const Schema& schema);

// Maps each number's training range onto [0, 1], as the paper does.
Encoding UnitRangeEncoding(const Schema& schema);

// What is already known of each feature's effect on the scores, in standard units.
struct KnownEffects {
  // Empty, or for each feature: for a number at most one curve, and for a categorical feature that
  // is to have lookups rather than indicators, one for each of some scores.
  std::vector<std::vector<Curve>> curves;
  size_t category_width =
      1;  // Lookups for each such feature. Those without a curve start at random.
};

// Centres each number on its median, scales it by its spread, and passes it through a curve: a
// linear unit over ramps between about `pieces` quantiles of the rows. The curve starts as
// 2 asinh(z / 2), which squashes the tails, and can be trained like any other unit. So can the
// further units that start from `effects`. Every curve of a feature with a trend starts rising.
Encoding CurveEncoding(const TrainingSet& set, int pieces, const KnownEffects& effects = {});

}  // namespace nsnt

#endif  // NSNT_CORE_NETWORK_ENCODING_H_
