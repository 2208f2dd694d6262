#include "core/network/harden_size.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/tree/link.h"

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
double TargetUnit(const Dataset& data, RowSpan rows) {
  double largest = 0;
  for (const RowIndex row : rows) largest = std::max(largest, std::abs(data.target[row]));
  return data.schema.IsClassification() || largest == 0 ? 1 : largest;
}

// Follows some rows of `data` through the stages, from one leaf up.
class Replay {
 public:
  Replay(const Stages& stages, const Dataset& data, RowSpan rows)
      : stages_(stages),
        data_(data),
        rows_(rows),
        unit_(TargetUnit(data, rows)),
        nodes_(rows.size(), stages.tree.Root()),
        losses_(rows.size()) {
    for (size_t i = 0; i < rows.size(); ++i) Rescore(i);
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
    const Link link = SmoothLink(data_.schema.ClassCount());
    losses_[i] = data_.weights[row] * Loss(link, scores_, data_.target[row] / unit_);
  }

  const Stages& stages_;
  const Dataset& data_;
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

int SmallestGoodSize(const Stages& stages, const Dataset& data, RowSpan rows) {
  const Replay start(stages, data, rows);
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
