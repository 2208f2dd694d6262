#include "core/harden/harden.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "core/base/random.h"
#include "core/base/status_macros.h"
#include "core/harden/leaf.h"
#include "core/harden/size.h"
#include "core/harden/split.h"
#include "core/harden/taught_rows.h"

namespace nsnt {
namespace {

using hardening::FormulaSplitFinder;
using hardening::Stages;
using hardening::TaughtRows;

// Without validation rows, this share of the training rows judges the size.
constexpr double kJudgingShare = 0.25;
constexpr size_t kMostJudges = 50'000;
constexpr uint64_t kJudgingStream = 1;

class Hardener {
 public:
  Hardener(const TaughtRows& taught, const HardenOptions& options, const Job& job)
      : taught_(taught), options_(options), job_(job), finder_(taught, options, job) {}

  // A tree with empty leaves.
  absl::StatusOr<Tree> GrowOn(RowSpan rows, int max_leaves) {
    NSNT_RETURN_IF_ERROR(job_.Check());  // A finder that was cancelled is incomplete.
    const GrowthLimits limits = {.max_leaves = max_leaves, .max_depth = options_.limits.max_depth};
    return Grow(taught_.table, rows, finder_, limits, job_);
  }

  // Fits a leaf to every node of `tree`.
  absl::StatusOr<Stages> FitStages(const Tree& tree, RowList rows) const {
    Stages stages = {.tree = tree, .at_splits = std::vector<Leaf>(tree.splits.size())};
    std::vector<std::pair<NodeId, std::span<RowIndex>>> pending = {{tree.Root(), rows}};
    while (!pending.empty()) {
      const auto [node, members] = pending.back();
      pending.pop_back();
      NSNT_ASSIGN_OR_RETURN(stages.LeafAt(node),
                            FitLeaf(taught_, members, options_.max_terms, job_));
      if (IsLeaf(node)) continue;
      const size_t left_rows = PartitionRows(tree.splits[node], taught_.table, members);
      pending.emplace_back(tree.children[node].left, members.first(left_rows));
      pending.emplace_back(tree.children[node].right, members.subspan(left_rows));
    }
    return stages;
  }

  absl::StatusOr<Tree> FitLeaves(Tree tree, RowSpan rows) const {
    const std::vector<RowList> members = RowsByLeaf(tree, taught_.table, rows);
    for (int leaf = 0; leaf < tree.LeafCount(); ++leaf) {
      NSNT_ASSIGN_OR_RETURN(tree.leaves[leaf],
                            FitLeaf(taught_, members[leaf], options_.max_terms, job_));
    }
    return tree;
  }

 private:
  const TaughtRows& taught_;
  const HardenOptions& options_;
  const Job& job_;
  FormulaSplitFinder finder_;
};

}  // namespace

absl::StatusOr<Tree> Harden(const TrainingSet& set, const Teacher& teacher,
                            const HardenOptions& options, const Job& job) {
  job.Report("labelling extra rows", 0);
  NSNT_ASSIGN_OR_RETURN(const TaughtRows taught,
                        hardening::TeachRows(set, teacher, Random(options.seed), job));
  Hardener hardener(taught, options, job);

  // Judges taken from the training rows stay out of this tree, with the rows made from them.
  job.Report("choosing the exact tree's size", 0.1);
  const double share = std::min(kJudgingShare, kMostJudges / static_cast<double>(set.rows.size()));
  const RowList judges = set.CheckFold(share, Random(options.seed).Fork(kJudgingStream)).check;
  const RowList all = AllRows(taught.table.RowCount());
  RowList rest = all;
  const size_t set_aside = std::erase_if(rest, [&](RowIndex row) {
    return set.validation.empty() &&
           std::ranges::binary_search(judges, taught.sources[taught.Origin(row)]);
  });
  NSNT_ASSIGN_OR_RETURN(Tree tree, hardener.GrowOn(rest, options.limits.max_leaves));
  NSNT_ASSIGN_OR_RETURN(const Stages stages, hardener.FitStages(tree, std::move(rest)));
  const int leaves = SmallestGoodSize(stages, set.On(EvenSample(judges, kMostJudges)));

  job.Report("growing the exact tree", 0.6);
  if (set_aside > 0) {
    NSNT_ASSIGN_OR_RETURN(tree, hardener.GrowOn(all, leaves));
  }
  return hardener.FitLeaves(FirstLeaves(tree, leaves), all);
}

}  // namespace nsnt
