#include "core/curve/simplify.h"

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace nsnt {
namespace {

using Costs = std::vector<std::vector<double>>;

// The cheapest chain of stops. `step[j][i]` is the cost from stop i to the later stop j, and
// `first` and `last` are the costs of starting and ending at each.
std::vector<size_t> CheapestChain(const Costs& step, const std::vector<double>& first,
                                  const std::vector<double>& last, CurveBudget budget) {
  const size_t count = first.size();
  std::vector<std::vector<size_t>> previous;  // For each length of chain, and last stop.
  std::vector<double> reached = first;
  struct {
    double cost = HUGE_VAL;
    size_t parts = 0;
    size_t stop = 0;
  } best;
  for (int parts = 0;; ++parts) {
    for (size_t stop = 0; stop < count; ++stop) {
      const double cost = reached[stop] + last[stop] + parts * budget.part_price;
      if (cost < best.cost) best = {cost, previous.size(), stop};
    }
    if (parts == budget.most_parts || (parts + 1) * budget.part_price >= best.cost) break;
    std::vector<double> next(count, HUGE_VAL);
    std::vector<size_t>& from = previous.emplace_back(count);
    for (size_t j = 1; j < count; ++j) {
      for (size_t i = 0; i < j; ++i) {
        if (reached[i] + step[j][i] >= next[j]) continue;
        next[j] = reached[i] + step[j][i];
        from[j] = i;
      }
    }
    reached = std::move(next);
  }
  std::vector<size_t> stops(best.parts + 1, best.stop);
  for (size_t part = best.parts; part > 0; --part)
    stops[part - 1] = previous[part - 1][stops[part]];
  return stops;
}

void Pool(CurveTarget& into, const CurveTarget& other) {
  into.weight += other.weight;
  if (into.weight > 0) into.points += (other.points - into.points) * (other.weight / into.weight);
}

// Isotonic regression, by pooling neighbours that run against `trend`.
void Follow(Trend trend, std::vector<CurveTarget>& targets) {
  if (trend == Trend::kFree) return;
  const auto sign = static_cast<double>(trend);
  std::vector<std::pair<CurveTarget, size_t>> pools;  // Each with its first target.
  for (size_t i = 0; i < targets.size(); ++i) {
    pools.emplace_back(targets[i], i);
    while (pools.size() > 1 &&
           sign * pools.back().first.points < sign * pools.end()[-2].first.points) {
      Pool(pools.end()[-2].first, pools.back().first);
      pools.pop_back();
    }
  }
  for (size_t i = targets.size(); i-- > 0;) {
    if (i < pools.back().second) pools.pop_back();
    targets[i].points = pools.back().first.points;
  }
}

// The targets that, joined by straight lines, come closest to all the others.
std::vector<size_t> ChooseKnots(const std::vector<CurveTarget>& targets, CurveBudget budget) {
  const size_t count = targets.size();
  // Measuring in the range keeps the squares finite.
  const double range = std::max(targets.back().at / 2 - targets.front().at / 2, 1e-300);
  Costs step(count);
  std::vector<double> first(count);
  std::vector<double> last(count);
  for (size_t j = 0; j < count; ++j) {
    step[j].resize(j);
    double xx = 0;
    double xy = 0;
    for (size_t i = j; i-- > 0;) {
      const double x = (targets[i].at / 2 - targets[j].at / 2) / range;
      const double y = targets[i].points - targets[j].points;
      const double cost = first[j] + (y / x) * ((y / x) * xx - 2 * xy);
      // A piece whose width overflows could not be evaluated.
      const bool usable = std::isfinite(cost) && std::isfinite(targets[j].at - targets[i].at);
      step[j][i] = usable ? cost : HUGE_VAL;
      xx += targets[i].weight * x * x;
      xy += targets[i].weight * x * y;
      first[j] += targets[i].weight * y * y;
      last[i] += targets[j].weight * y * y;
    }
  }
  return CheapestChain(step, first, last, budget);
}

// The least-squares points at the given knots. The normal equations are tridiagonal.
std::vector<CurveTarget> FitKnots(const std::vector<CurveTarget>& targets,
                                  const std::vector<size_t>& stops) {
  std::vector<CurveTarget> knots(
      stops.size());  // The diagonal as weight, the right side as points.
  std::vector<double> beside(stops.size());
  for (size_t i = 0, knot = 0; i < targets.size(); ++i) {
    if (knot + 1 < stops.size() && i == stops[knot + 1]) ++knot;
    const auto [at, points, weight] = targets[i];
    const double low = knots[knot].at = targets[stops[knot]].at;
    const bool between = i > stops[knot] && knot + 1 < stops.size();
    const double way = between ? (at - low) / (targets[stops[knot + 1]].at - low) : 0;
    knots[knot].weight += weight * (1 - way) * (1 - way);
    knots[knot].points += weight * (1 - way) * points;
    if (!between) continue;
    knots[knot + 1].weight += weight * way * way;
    knots[knot + 1].points += weight * way * points;
    beside[knot] += weight * way * (1 - way);
  }
  for (size_t knot = 1; knot < knots.size(); ++knot) {
    const double factor = beside[knot - 1] / knots[knot - 1].weight;
    knots[knot].weight -= factor * beside[knot - 1];
    knots[knot].points -= factor * knots[knot - 1].points;
  }
  double next = 0;
  for (size_t knot = knots.size(); knot-- > 0;) {
    next = knots[knot].points = (knots[knot].points - beside[knot] * next) / knots[knot].weight;
  }
  return knots;
}

}  // namespace

std::vector<Curve::Knot> FitPieces(std::vector<CurveTarget> targets, CurveBudget budget,
                                   Trend trend) {
  // No weight may vanish beside another, or the equations could not be solved.
  const double least = 1e-9 * std::ranges::max(targets, {}, &CurveTarget::weight).weight;
  for (CurveTarget& target : targets) target.weight = std::max(target.weight, least);
  Follow(trend, targets);
  std::vector<CurveTarget> fitted = FitKnots(targets, ChooseKnots(targets, budget));
  Follow(trend, fitted);
  std::vector<Curve::Knot> knots;
  knots.reserve(fitted.size());
  for (const CurveTarget& knot : fitted) knots.push_back({knot.at, knot.points});
  return knots;
}

}  // namespace nsnt
