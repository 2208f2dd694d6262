#include "core/network/harden.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "core/base/random.h"
#include "core/base/status_macros.h"
#include "core/network/harden_lessons.h"
#include "core/network/harden_regression.h"
#include "core/network/harden_split.h"

namespace nsnt {
namespace {

constexpr size_t kMostJudgingRows = 50000;
// A smaller tree wins if its loss is within this many standard errors of the best tree's.
constexpr double kStandardErrors = 1;
// So does one within this share of that loss, which many rows could tell but nobody would miss.
constexpr double kNegligibleShare = 0.01;

// Every tree that growth passed through, as a leaf for each node.
struct Stages {
  Tree tree;                    // The largest, with its leaves fitted.
  std::vector<Leaf> at_splits;  // What stood in each split's place before it was made.

  const Leaf& LeafAt(NodeId node) const {
    return IsLeaf(node) ? tree.leaves[LeafIndex(node)] : at_splits[node];
  }
};

absl::StatusOr<Stages> FitStages(Tree tree, const Lessons& lessons, int max_terms, const Job& job) {
  std::vector<Leaf> at_splits(tree.splits.size());
  RowList order = AllRows(lessons.table.RowCount());
  std::vector<std::pair<NodeId, std::span<RowIndex>>> pending = {{tree.Root(), order}};
  while (!pending.empty()) {
    NSNT_RETURN_IF_ERROR(job.Check());
    const auto [node, rows] = pending.back();
    pending.pop_back();
    Leaf& leaf = IsLeaf(node) ? tree.leaves[LeafIndex(node)] : at_splits[node];
    leaf = FitLeaf(lessons, rows, max_terms);
    if (IsLeaf(node)) continue;
    const size_t left_rows = PartitionRows(tree.splits[node], lessons.table, rows);
    pending.emplace_back(tree.children[node].left, rows.first(left_rows));
    pending.emplace_back(tree.children[node].right, rows.subspan(left_rows));
  }
  return Stages{.tree = std::move(tree), .at_splits = std::move(at_splits)};
}

// The tree as it was with `leaf_count` leaves.
Tree TreeAt(const Stages& stages, int leaf_count) {
  Tree tree = stages.tree;
  // Each split that is not yet made gives way to the leaf that stood in its place.
  const auto undo_if_later = [&](NodeId& node) {
    if (node < leaf_count - 1) return;
    tree.leaves.push_back(stages.at_splits[node]);
    node = LeafNode(tree.LeafCount() - 1);
  };
  if (leaf_count == 1) return {.leaves = {stages.LeafAt(tree.Root())}};
  for (int split = 0; split < leaf_count - 1; ++split) {
    undo_if_later(tree.children[split].left);
    undo_if_later(tree.children[split].right);
  }
  return FirstLeaves(tree, leaf_count);
}

// Follows some rows of `data` through the stages, from one leaf up.
class Replay {
 public:
  Replay(const Stages& stages, const Dataset& data, RowSpan rows, double unit)
      : stages_(stages),
        data_(data),
        rows_(rows),
        unit_(unit),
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
  double unit_;  // Of a numeric target, which keeps squared losses in range.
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
  if (sum <= kNegligibleShare * std::accumulate(best.begin(), best.end(), 0.0)) return false;
  return sum > kStandardErrors * std::sqrt(std::max(0.0, squares - sum / losses.size() * sum));
}

int SmallestGoodSize(const Replay& start) {
  const auto total = [](const std::vector<double>& losses) {
    return std::accumulate(losses.begin(), losses.end(), 0.0);
  };
  std::vector<double> best = start.Losses();
  for (Replay replay = start; replay.Advance();) {
    if (total(replay.Losses()) < total(best)) best = replay.Losses();
  }
  Replay replay = start;
  while (IsClearlyWorse(replay.Losses(), best) && replay.Advance()) {
  }
  return replay.LeafCount();
}

}  // namespace

absl::StatusOr<Tree> Harden(const Dataset& data, RowSpan training, RowSpan validation,
                            const Teacher& teacher, const HardenOptions& options, const Job& job) {
  job.Report("labelling extra rows", 0);
  NSNT_ASSIGN_OR_RETURN(const Lessons lessons,
                        PrepareLessons(data, training, teacher, Random(options.seed), job));

  job.Report("growing the exact tree", 0.2);
  FormulaSplitFinder finder(lessons, options, job);
  NSNT_RETURN_IF_ERROR(job.Check());
  GrowthLimits limits = options.limits;
  limits.min_child_share = 0;  // The finder applies it, to the real rows.
  NSNT_ASSIGN_OR_RETURN(Tree grown, Grow(lessons.table, AllRows(lessons.table.RowCount()), finder,
                                         limits, job.Subtask()));

  job.Report("choosing the exact tree's size", 0.8);
  NSNT_ASSIGN_OR_RETURN(const Stages stages,
                        FitStages(std::move(grown), lessons, options.max_terms, job));
  const RowList judges = EvenSample(validation.empty() ? training : validation, kMostJudgingRows);
  const double unit = data.schema.IsClassification() ? 1 : lessons.score_scale.scale;
  return TreeAt(stages, SmallestGoodSize(Replay(stages, data, judges, unit)));
}

}  // namespace nsnt
