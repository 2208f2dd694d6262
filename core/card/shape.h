// One curve in the making, as a list of parts that each have a height and a price.
#ifndef NSNT_CORE_CARD_SHAPE_H_
#define NSNT_CORE_CARD_SHAPE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/card/column.h"
#include "core/card/recipe.h"

namespace nsnt::card_fit {

// What the rows must show for a part to stand. Prices are counted in `unit`s of deviance.
struct Pricing {
  const CardRecipe* recipe = nullptr;
  double noise = 1;       // The deviance that a useless coefficient saves on average.
  double unit = 1;        // The noise, or more on a large table.
  double clustering = 1;  // How much the rows of one group repeat each other's noise.
  double column_price = 0;
  double least_rows = 1;
  double least_events = 0;
  bool linear = false;  // The deviance is quadratic, so steps need no prior and no limit.

  double StepPrior() const { return (linear ? 1e-9 : recipe->step_prior) * noise; }

  // That of a weight, which is firmer where its rule's rows are noisier and so its `price` higher.
  double WeightPrior(double price) const {
    return recipe->weight_prior * noise * price / recipe->weight_price;
  }

  // How many times its price a part costs where the rows are noisier than most. `squares` is the
  // sum of their squared pulls.
  double Surcharge(double squares, double curvature) const {
    return curvature > 0 ? std::max(1.0, clustering * squares / curvature / unit) : 1;
  }
};

// A curve rises by `height` between two of its column's edges, and is flat between its ramps. Where
// both edges are the same, the ramp is a step.
struct Ramp {
  int from = 0;
  int to = 0;
  double height = 0;
  double price = 0;
};

// An extra bin with points of its own. Any other has the mean of the ordinary bins.
struct Own {
  size_t bin = 0;
  double height = 0;  // Above that mean.
  double price = 0;
};

struct Shape {
  std::vector<Ramp> ramps;  // Ascending, without overlap.
  std::vector<Own> owns;
  // For labels without an order, the place of each ordinary bin among the steps.
  std::vector<uint8_t> ranks;
  double label_prior = 0;  // One over the variance of the labels' effects, times the noise.
  double label_price = 0;  // For the degrees of freedom of those effects.
  // The deviance, in units, that scaling the shrunk effects back up would save.
  double label_shrinkage = 0;

  bool IsFlat() const { return ramps.empty() && owns.empty(); }
  size_t PartCount() const { return ramps.size() + owns.size(); }
  std::vector<double> Heights() const;  // The ramps', and then the owns'.
  double Price(const Column& column, const Pricing& pricing) const;
};

// How often `ramps` change direction.
int CountTurns(std::span<const Ramp> ramps);

// A shape's levels: one before, between and after its ramps, and then one for each extra bin.
struct Layout {
  // A row is `start` + `slope` x its way through the bin of the distance from `level` to the next.
  struct Place {
    uint32_t level = 0;
    double start = 0;
    double slope = 0;
  };

  Layout(const Column& column, const Shape& shape);

  // The points of each level, given a height for each part. Their mean over the rows is zero.
  std::vector<double> Points(std::span<const double> heights) const;

  // The squared distances of the ordinary bins' `points` from their mean, or the like products.
  double LabelProducts(std::span<const double> points, std::span<const double> others) const;

  size_t ordinary_levels = 1;
  std::vector<Place> places;       // For each bin.
  std::vector<double> shares;      // For each level, of the rows' weight.
  std::vector<double> bin_counts;  // For each ordinary level.
  std::vector<size_t> own_levels;
};

// A shape's points at any row.
class ShapeValues {
 public:
  // `column` must outlive this.
  ShapeValues(const Column& column, const Shape& shape);

  double Start(size_t bin) const { return lines_[bin].start; }
  double Rise(size_t bin) const { return lines_[bin].rise; }
  double At(size_t row) const {
    const Line& line = lines_[column_->bins[row]];
    return line.start + line.rise * column_->ways[row];
  }

 private:
  struct Line {
    double start = 0;
    double rise = 0;
  };

  const Column* column_;
  std::vector<Line> lines_;  // For each bin.
};

}  // namespace nsnt::card_fit

#endif  // NSNT_CORE_CARD_SHAPE_H_
