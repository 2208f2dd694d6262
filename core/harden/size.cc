#include "core/harden/size.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/objective/objective.h"

namespace nsnt::hardening {
namespace {

// A smaller tree wins if its loss is within this many standard errors of the best tree's.
constexpr double kStandardErrors = 1;
// That allowance is held between these shares of the best loss. Many rows can tell a difference
// that nobody would miss, and one outlier among few rows can hide any difference at all.
constexpr double kLeastAllowance = 0.01;
constexpr double kMostAllowance = 0.05;

double Total(const std::vector<double>& losses) {
  return std::accumulate(losses.begin(), losses.end(), 0.0);
}

// Measured in this, a numeric target's losses can be squared without overflow or underflow.
double TargetUnit(const TrainingSet& set) {
  double largest = 0;
  for (const RowIndex row : set.rows) largest = std::max(largest, std::abs(set.data.target[row]));
  return set.objective.link != Link::kIdentity || largest == 0 ? 1 : largest;
}

// Follows the judging rows through the stages, from one leaf up.
class Replay {
 public:
  Replay(const Stages& stages, const TrainingSet& judges)
      : stages_(stages),
        data_(judges.data),
        objective_(judges.objective),
        rows_(judges.rows),
        unit_(TargetUnit(judges)),
        nodes_(rows_.size(), stages.tree.Root()),
        losses_(rows_.size()) {
    for (size_t i = 0; i < rows_.size(); ++i) Rescore(i);
  }

  int LeafCount() const { return splits_ + 1; }
  // Each row's weighted loss at this stage.
  const std::vector<double>& Losses() const { return losses_; }

  // Makes the next split, if there is one.
  bool Advance() {
    if (splits_ == stages_.tree.SplitCount()) return false;
    const Children& children = stages_.tree.children[splits_];
    for (size_t i = 0; i < rows_.size(); ++i) {
      if (nodes_[i] != splits_) continue;
      const bool right = stages_.tree.splits[splits_].GoesRight(data_.table.Row(rows_[i]));
      nodes_[i] = right ? children.right : children.left;
      Rescore(i);
    }
    ++splits_;
    return true;
  }

 private:
  void Rescore(size_t i) {
    const RowIndex row = rows_[i];
    scores_.clear();
    for (const Formula& formula : stages_.LeafAt(nodes_[i]).scores) {
      scores_.push_back(formula.Evaluate(data_.table.Row(row)) / unit_);
    }
    losses_[i] = data_.weights[row] * objective_.Loss(scores_, data_.target[row] / unit_);
  }

  const Stages& stages_;
  const Dataset& data_;
  Objective objective_;
  RowSpan rows_;
  double unit_;
  int splits_ = 0;
  std::vector<NodeId> nodes_;
  std::vector<double> losses_;
  std::vector<double> scores_;
};

// Whether the rows' losses exceed `best` by more than chance would explain.
bool IsClearlyWorse(const std::vector<double>& losses, const std::vector<double>& best) {
  double sum = 0;
  double squares = 0;
  for (size_t i = 0; i < losses.size(); ++i) {
    sum += losses[i] - best[i];
    squares += (losses[i] - best[i]) * (losses[i] - best[i]);
  }
  const double error = std::sqrt(std::max(0.0, squares - sum / losses.size() * sum));
  const double total = Total(best);
  return sum > std::clamp(kStandardErrors * error, kLeastAllowance * total, kMostAllowance * total);
}

}  // namespace

int SmallestGoodSize(const Stages& stages, const TrainingSet& judges) {
  const Replay start(stages, judges);
  std::vector<double> best = start.Losses();
  for (Replay replay = start; replay.Advance();) {
    if (Total(replay.Losses()) < Total(best)) best = replay.Losses();
  }
  Replay replay = start;
  while (IsClearlyWorse(replay.Losses(), best) && replay.Advance()) {
  }
  return replay.LeafCount();
}

}  // namespace nsnt::hardening
