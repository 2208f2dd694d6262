#include "core/card/ramps.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace nsnt::card_fit {
namespace {

class RampSearch {
 public:
  RampSearch(const RampProblem& problem, const Pricing& pricing)
      : problem_(problem),
        pricing_(pricing),
        last_edge_(static_cast<int>(problem.bins.size()) - 2),
        span_(problem.edges.empty() ? 0 : 1),
        before_(1) {
    for (const Sums& bin : problem.bins) {
      before_.push_back(before_.back());
      before_.back().Add(bin);
    }
  }

  // `ramps` without those that are not allowed.
  RampFit Repair(std::vector<Ramp> ramps) {
    RampFit fit{.ramps = std::move(ramps)};
    while (!Solve(fit)) fit.ramps.erase(fit.ramps.begin() + offender_);
    return fit;
  }

  RampFit EveryEdge() {
    std::vector<Ramp> ramps;
    for (int edge = 0; edge + span_ <= last_edge_; ++edge) ramps.push_back({edge, edge + span_});
    return Repair(std::move(ramps));
  }

  // Whether one step saves enough for any ramps to have a chance of paying for a column.
  bool IsPromising() const {
    const Sums& all = before_.back();
    return std::ranges::any_of(before_, [&](const Sums& left) {
      const double share = left.curvature / all.curvature;
      const double excess = left.pull - share * all.pull;
      return excess * excess >
             left.curvature * (1 - share) * pricing_.unit * pricing_.recipe->piece_price;
    });
  }

  // Adds ramps and then removes them, each for two steps past the best so far.
  RampFit Improve(RampFit best) {
    Polish(best);
    RampFit fit = best;
    for (const bool growing : {true, false}) {
      for (int misses = 0; misses < (growing ? 2 : 4); ++misses) {
        RampFit next = growing ? Grown(fit) : Shrunk(fit);
        if (std::isinf(next.cost)) break;
        fit = std::move(next);
        Polish(fit);
        if (fit.cost >= best.cost) continue;
        best = fit;
        misses = -1;
      }
    }
    return best;
  }

 private:
  // The normal equations of the levels are tridiagonal.
  struct Level {
    double diagonal = 0;
    double beside = 0;
    double pull = 0;
    Sums near;  // The rows, each by its nearness to this level.
    double points = 0;
  };

  // The rows between two edges, with their ways from one to the other.
  const Sums& Between(int from, int to) {
    slopes_.resize(problem_.edges.size());
    std::vector<Sums>& sums = slopes_[from];
    const auto half = [&](size_t edge) { return problem_.edges[edge] / 2; };
    for (size_t end = from + sums.size() + 1; std::cmp_less_equal(end, to); ++end) {
      const double kept = (half(end - 1) - half(from)) / (half(end) - half(from));
      Sums longer;
      if (!sums.empty()) longer.Add(sums.back(), 1, 0, kept);
      longer.Add(problem_.bins[end], 1, kept, 1 - kept);
      sums.push_back(longer);
    }
    return sums[to - from - 1];
  }

  // Fills `levels_`. Fails for a slope of too few rows, or one too wide to compute.
  bool Gather(const std::vector<Ramp>& ramps) {
    levels_.assign(ramps.size() + 1, {});
    for (size_t i = 0; i <= ramps.size(); ++i) {
      Level& level = levels_[i];
      Sums flat = before_[i < ramps.size() ? ramps[i].from + 1 : last_edge_ + 2];
      flat.Add(before_[i > 0 ? ramps[i - 1].to + 1 : 0], -1);
      level.diagonal += flat.curvature;
      level.pull += flat.pull;
      level.near.Add(flat);
      if (i == ramps.size()) break;
      Level& next = levels_[i + 1];
      level.diagonal += pricing_.StepPrior();
      next.diagonal += pricing_.StepPrior();
      level.beside = -pricing_.StepPrior();
      if (span_ == 0) continue;
      const Sums& slope = Between(ramps[i].from, ramps[i].to);
      offender_ = static_cast<int>(i);
      const double width = problem_.edges[ramps[i].to] - problem_.edges[ramps[i].from];
      if (slope.rows < pricing_.least_rows || std::isinf(width)) return false;
      level.diagonal += slope.curvature - 2 * slope.curvature_ways + slope.curvature_way_squares;
      level.beside += slope.curvature_ways - slope.curvature_way_squares;
      level.pull += slope.pull - slope.pull_ways;
      level.near.Add(slope, 1 - slope.row_ways / slope.rows);
      next.diagonal += slope.curvature_way_squares;
      next.pull += slope.pull_ways;
      next.near.Add(slope, slope.row_ways / slope.rows);
    }
    return true;
  }

  // Gives `fit` its heights, prices, gain and cost. Otherwise sets `offender_` to a ramp that is
  // not allowed.
  bool Solve(RampFit& fit) {
    std::vector<Ramp>& ramps = fit.ramps;
    fit.gain = fit.cost = 0;
    if (ramps.empty()) return true;
    if (!Gather(ramps)) return false;
    for (size_t i = 0; i < levels_.size(); ++i) {
      offender_ = static_cast<int>(std::min(i, ramps.size() - 1));
      if (!levels_[i].near.Supports(pricing_)) return false;
      if (i > 0) {
        const double factor = levels_[i - 1].beside / levels_[i - 1].diagonal;
        levels_[i].diagonal -= factor * levels_[i - 1].beside;
        levels_[i].pull -= factor * levels_[i - 1].pull;
      }
      if (!(levels_[i].diagonal > 0)) return false;
      fit.gain += levels_[i].pull * levels_[i].pull / levels_[i].diagonal;
    }
    const Sums& all = before_.back();
    fit.gain = (fit.gain - all.pull * all.pull / all.curvature) / pricing_.unit;
    levels_.back().points = levels_.back().pull / levels_.back().diagonal;
    for (size_t i = ramps.size(); i-- > 0;) {
      Level& level = levels_[i];
      level.points = (level.pull - level.beside * levels_[i + 1].points) / level.diagonal;
      ramps[i].height = levels_[i + 1].points - level.points;
      offender_ = static_cast<int>(i);
      if (!(ramps[i].height * static_cast<double>(problem_.trend) >= 0)) return false;
      fit.cost += ramps[i].price = problem_.fixed ? 0 : PriceOf(ramps, i);
    }
    if (!problem_.fixed) fit.cost += CountTurns(ramps) * pricing_.recipe->turn_price;
    fit.cost -= fit.gain;
    return true;
  }

  double PriceOf(const std::vector<Ramp>& ramps, size_t i) const {
    const CardRecipe& recipe = *pricing_.recipe;
    const auto digits = [&](int edge) {
      return problem_.digits.empty() ? 0 : recipe.digit_price * problem_.digits[edge];
    };
    double price = recipe.piece_price + digits(ramps[i].to);
    if (span_ > 0 && (i == 0 || ramps[i - 1].to < ramps[i].from)) {
      price += digits(ramps[i].from) + (i > 0 ? recipe.flat_price : 0);
    }
    if (span_ > 0) {
      const double rows = before_[ramps[i].to + 1].rows - before_[ramps[i].from + 1].rows;
      price += recipe.steep_price * std::log(std::max(1.0, before_.back().rows / 4 / rows));
      // A tail may be flat for nothing, but a flat end that holds many rows is a piece.
      const double ends =
          (i == 0 ? before_[ramps[i].from + 1].rows : 0) +
          (i + 1 == ramps.size()
               ? before_.back().rows - before_[std::min(ramps[i].to, last_edge_ - 1) + 2].rows
               : 0);
      price += recipe.end_price * std::min(1.0, 10 * ends / before_.back().rows);
    }
    // The noise of a difference is mostly that of its lighter side.
    const Sums& low = levels_[i].near;
    const Sums& high = levels_[i + 1].near;
    const double squares = low.squares * high.curvature / low.curvature +
                           high.squares * low.curvature / high.curvature;
    return price * pricing_.Surcharge(squares, low.curvature + high.curvature);
  }

  bool IsTooLong(const std::vector<Ramp>& ramps) const {
    if (span_ == 0) return ramps.size() >= CardRecipe::kMostGroups;
    size_t pieces = ramps.size();
    for (size_t i = 1; i < ramps.size(); ++i) pieces += ramps[i - 1].to < ramps[i].from ? 1 : 0;
    return pieces > CardRecipe::kMostPieces;
  }

  // Makes `best` the trial, if that is allowed and cheaper once `turn_discount` is taken off.
  bool Offer(RampFit& best, double turn_discount = 0) {
    const auto cost = [&](const RampFit& fit) {
      return fit.cost - turn_discount * CountTurns(fit.ramps);
    };
    if (IsTooLong(trial_.ramps) || !Solve(trial_) || !(cost(trial_) < cost(best) - 1e-9))
      return false;
    best = trial_;
    return true;
  }

  // The first and last edge that ramp `i` could reach, or a new one before it if `inserted`.
  std::pair<int, int> Room(const std::vector<Ramp>& ramps, size_t i, bool inserted) const {
    const size_t next = inserted ? i : i + 1;
    return {i > 0 ? ramps[i - 1].to + 1 - span_ : 0,
            next < ramps.size() ? ramps[next].from - 1 + span_ : last_edge_};
  }

  // Moves each end, and each knot that two ramps share, to its best edge, until none moves.
  void Polish(RampFit& fit) {
    for (bool moved = true; std::exchange(moved, false);) {
      for (size_t i = 0; i < fit.ramps.size(); ++i) {
        const auto move = [&](int first, int last, const auto& to_edge) {
          trial_ = fit;
          for (int edge = first; edge <= last; ++edge) {
            to_edge(trial_.ramps[i], edge);
            moved |= Offer(fit);
          }
        };
        const auto [first, last] = Room(fit.ramps, i, false);
        if (span_ == 0) {
          move(first, last, [](Ramp& step, int edge) { step.from = step.to = edge; });
          continue;
        }
        move(first, fit.ramps[i].to - 1, [](Ramp& ramp, int edge) { ramp.from = edge; });
        move(fit.ramps[i].from + 1, last, [](Ramp& ramp, int edge) { ramp.to = edge; });
        if (i + 1 == fit.ramps.size()) continue;
        move(fit.ramps[i].from + 1, fit.ramps[i + 1].to - 1,
             [&](Ramp& ramp, int edge) { ramp.to = trial_.ramps[i + 1].from = edge; });
      }
    }
  }

  // The best of one more ramp. A turn is cheaper here, as polishing adds more to its gain.
  RampFit Grown(const RampFit& fit) {
    RampFit best{.cost = HUGE_VAL};
    const std::vector<Ramp>& ramps = fit.ramps;
    const auto offer = [&] { Offer(best, pricing_.recipe->turn_price / 2); };
    for (size_t i = 0; i <= ramps.size(); ++i) {
      trial_ = fit;
      Ramp& added = *trial_.ramps.emplace(trial_.ramps.begin() + static_cast<int>(i));
      const auto [first, last] = Room(ramps, i, true);
      for (int edge = first; edge + span_ <= last; ++edge) {
        for (const Ramp ramp : {Ramp{edge, edge + span_}, {first, edge + 1}, {edge, last}}) {
          added = ramp;
          offer();
          if (span_ == 0) break;
        }
      }
      if (i == ramps.size()) break;
      for (int bend = ramps[i].from + 1; bend < ramps[i].to; ++bend) {
        added = {ramps[i].from, bend};
        trial_.ramps[i + 1].from = bend;
        offer();
      }
    }
    return best;
  }

  // The best of one ramp fewer: flattened, or joined to the next.
  RampFit Shrunk(const RampFit& fit) {
    RampFit best{.cost = HUGE_VAL};
    for (size_t i = 0; i < fit.ramps.size(); ++i) {
      trial_ = fit;
      const auto next = trial_.ramps.erase(trial_.ramps.begin() + static_cast<int>(i));
      Offer(best);
      if (span_ == 0 || next == trial_.ramps.end()) continue;
      next->from = fit.ramps[i].from;
      Offer(best);
    }
    return best;
  }

  const RampProblem& problem_;
  const Pricing& pricing_;
  const int last_edge_;
  const int span_;                         // The fewest bins in a ramp.
  std::vector<Sums> before_;               // The bins before each, and then all.
  std::vector<std::vector<Sums>> slopes_;  // What Between has worked out.
  std::vector<Level> levels_;
  RampFit trial_;
  int offender_ = 0;
};

}  // namespace

void Sums::Add(const Sums& other, double factor, double start, double slope) {
  curvature += factor * other.curvature;
  pull += factor * other.pull;
  squares += factor * other.squares;
  rows += factor * other.rows;
  events += factor * other.events;
  if (start == 0 && slope == 0) return;
  const double ways = slope * other.curvature_ways;
  curvature_ways += factor * (start * other.curvature + ways);
  curvature_way_squares += factor * (start * (start * other.curvature + 2 * ways) +
                                     slope * slope * other.curvature_way_squares);
  pull_ways += factor * (start * other.pull + slope * other.pull_ways);
  row_ways += factor * (start * other.rows + slope * other.row_ways);
}

RampFit FitRamps(const RampProblem& problem, std::vector<Ramp> start, const Pricing& pricing) {
  RampSearch search(problem, pricing);
  if (problem.fixed) return search.EveryEdge();
  if (start.empty() && !search.IsPromising()) return {};
  return search.Improve(search.Repair(std::move(start)));
}

}  // namespace nsnt::card_fit
