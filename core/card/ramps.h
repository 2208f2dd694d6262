// The search for the few ramps that fit a column's bins best.
#ifndef NSNT_CORE_CARD_RAMPS_H_
#define NSNT_CORE_CARD_RAMPS_H_

#include <span>
#include <vector>

#include "core/card/shape.h"

namespace nsnt::card_fit {

// What a run of rows asks of a curve. Giving them the points f saves the sum of 2 pull f -
// curvature f² in deviance. A "way" sum has each row's term times its way through the run.
struct Sums {
  double curvature = 0;
  double curvature_ways = 0;
  double curvature_way_squares = 0;
  double pull = 0;
  double pull_ways = 0;
  double squares = 0;  // Of the rows' pulls under the present card, which measure their noise.
  double rows = 0;
  double row_ways = 0;
  double events = 0;

  // Adds `factor` times `other`, where a way w of the other's counts as start + slope w.
  void Add(const Sums& other, double factor = 1, double start = 0, double slope = 0);

  bool Supports(const Pricing& pricing) const {
    return rows >= pricing.least_rows && events >= pricing.least_events;
  }
};

struct RampProblem {
  std::span<const Sums> bins;      // Ascending.
  std::span<const double> edges;   // Between them, for slopes. Without them, ramps are steps.
  std::span<const double> digits;  // Of each edge, or empty.
  Trend trend = Trend::kFree;
  bool fixed = false;  // Every edge is used, unless the rows or the trend forbid it.
};

struct RampFit {
  std::vector<Ramp> ramps;
  double gain = 0;  // The deviance that they save over a constant, in units.
  double cost = 0;  // Their prices and those of their turns, less the gain.
};

// The ramps of least cost that a local search finds from `start`. They follow the trend, and the
// rows support each of their levels.
RampFit FitRamps(const RampProblem& problem, std::vector<Ramp> start, const Pricing& pricing);

}  // namespace nsnt::card_fit

#endif  // NSNT_CORE_CARD_RAMPS_H_
