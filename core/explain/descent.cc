#include "core/explain/descent.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace nsnt {
namespace {

constexpr int kMostSteps = 48;
constexpr size_t kMostFeatures = 32;  // Kept after the first step, so wide tables stay quick.
constexpr int kRetreatRounds = 5;
// The price of taking a step at all. It favours one long step over many equally good short ones.
constexpr double kStepCost = 0.02;

class Descent {
 public:
  Descent(std::span<const Domain> domains, std::vector<int> movable, const Shortfalls& shortfalls)
      : domains_(domains), movable_(std::move(movable)), shortfalls_(shortfalls) {}

  std::optional<Cells> Run(Cells row, const Job& job) {
    const Edit none = {0, row[0]};
    double shortfall = shortfalls_(row, {&none, 1}).front();
    if (shortfall == 0) Keep(row);
    for (int step = 0; step < kMostSteps && shortfall > 0 && !job.Cancelled(); ++step) {
      if (!Step(row, shortfall) || ChangeCost(domains_, row) >= best_cost_) break;
    }
    return std::move(best_);
  }

 private:
  // Keeps the cheapest edit that reaches the goal, then makes the one short of it that gains most
  // for its cost. False if none gains.
  bool Step(Cells& row, double& shortfall) {
    std::vector<Edit> edits;
    for (const int feature : movable_) {
      for (const double cell : domains_[feature].Around(row[feature])) {
        edits.push_back({feature, cell});
      }
    }
    const std::vector<double> after = shortfalls_(row, edits);

    std::vector<std::pair<double, size_t>> arrivals;  // Added cost, and edit.
    std::vector<double> promise(row.size());
    std::pair<double, size_t> best_step = {0, 0};
    for (size_t i = 0; i < edits.size(); ++i) {
      const auto [feature, cell] = edits[i];
      const double cost = domains_[feature].Cost(cell) - domains_[feature].Cost(row[feature]);
      const double gain = (shortfall - after[i]) / (std::max(cost, 0.0) + kStepCost);
      promise[feature] = std::max(promise[feature], gain);
      if (after[i] == 0) {
        arrivals.emplace_back(cost, i);
      } else if (gain > best_step.first) {
        best_step = {gain, i};
      }
    }
    KeepArrivals(row, edits, std::move(arrivals));
    if (movable_.size() > kMostFeatures) {
      std::ranges::sort(movable_, {}, [&](int f) { return std::pair(-promise[f], f); });
      movable_.resize(kMostFeatures);
    }
    if (best_step.first == 0) return false;
    row[edits[best_step.second].feature] = edits[best_step.second].cell;
    shortfall = after[best_step.second];
    return true;
  }

  // Retreats from the edits that reach the goal. The cheapest edit need not be the cheapest after
  // its retreat, so those of a few different features are tried.
  void KeepArrivals(const Cells& row, std::span<const Edit> edits,
                    std::vector<std::pair<double, size_t>> arrivals) {
    constexpr size_t kTurns = 3;
    std::ranges::sort(arrivals);
    std::vector<int> tried;
    for (const auto& arrival : arrivals) {
      const auto [feature, cell] = edits[arrival.second];
      if (tried.size() == kTurns) break;
      if (std::ranges::count(tried, feature) > 0) continue;
      tried.push_back(feature);
      Cells arrived = row;
      arrived[feature] = cell;
      Retreat(arrived, feature);
      Keep(std::move(arrived));
    }
  }

  // `row` reaches the goal.
  void Keep(Cells row) {
    // A retreat seldom saves a third of the cost.
    if (best_ && ChangeCost(domains_, row) > 1.5 * best_cost_) return;
    for (const int feature : movable_) Retreat(row, feature);
    const double cost = ChangeCost(domains_, row);
    if (best_ && cost >= best_cost_) return;
    best_cost_ = cost;
    best_ = std::move(row);
  }

  // Takes `feature` back toward its cheapest cell, as far as `row` still reaches the goal.
  void Retreat(Cells& row, int feature) const {
    const Domain& domain = domains_[feature];
    double failed = *domain.Nearest();
    if (SameCell(failed, row[feature])) return;
    if (!TakeFirst(row, feature, {failed}) || !domain.CostsByDistance()) return;
    for (int round = 0; round < kRetreatRounds; ++round) {
      const auto last_failed = TakeFirst(row, feature, domain.Between(failed, row[feature]));
      if (!last_failed) return;
      failed = *last_failed;
    }
  }

  // Gives `feature` the first of `cells` that reaches the goal, if any does. Returns the last one
  // tried before it.
  std::optional<double> TakeFirst(Cells& row, int feature, const std::vector<double>& cells) const {
    std::vector<Edit> edits;
    edits.reserve(cells.size());
    for (const double cell : cells) edits.push_back({feature, cell});
    const std::vector<double> after = shortfalls_(row, edits);
    const size_t first = std::ranges::find(after, 0.0) - after.begin();
    if (first < cells.size()) row[feature] = cells[first];
    return first == 0 ? std::nullopt : std::optional(cells[first - 1]);
  }

  std::span<const Domain> domains_;
  std::vector<int> movable_;
  const Shortfalls& shortfalls_;
  std::optional<Cells> best_;
  double best_cost_ = HUGE_VAL;
};

// The features that `row` has moved further than their domains demand, the least moved last.
std::vector<int> MovedFeatures(std::span<const Domain> domains, const Cells& row) {
  std::vector<int> moved;
  for (int feature = 0; feature < std::ssize(row); ++feature) {
    if (!SameCell(row[feature], *domains[feature].Nearest())) moved.push_back(feature);
  }
  std::ranges::sort(moved, {}, [&](int f) { return std::pair(-domains[f].Cost(row[f]), f); });
  return moved;
}

}  // namespace

double ChangeCost(std::span<const Domain> domains, const Cells& row) {
  double cost = 0;
  for (size_t feature = 0; feature < row.size(); ++feature) {
    cost += domains[feature].Cost(row[feature]);
  }
  return cost;
}

std::optional<Cells> Descend(const Cells& start, std::span<const Domain> domains,
                             std::vector<int> movable, const Shortfalls& shortfalls,
                             const Job& job) {
  std::optional<Cells> best = Descent(domains, std::move(movable), shortfalls).Run(start, job);
  if (!best) return best;
  // Prefer changing fewer features, where that adds at most kStepCost to the distance.
  for (std::vector<int> moved = MovedFeatures(domains, *best); moved.size() > 1;) {
    Cells without = *best;
    without[moved.back()] = *domains[moved.back()].Nearest();
    moved.pop_back();
    std::optional<Cells> simpler = Descent(domains, moved, shortfalls).Run(without, job);
    if (!simpler || ChangeCost(domains, *simpler) > ChangeCost(domains, *best) + kStepCost) break;
    best = std::move(simpler);
    moved = MovedFeatures(domains, *best);
  }
  return best;
}

}  // namespace nsnt
