#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "core/base/status_macros.h"
#include "core/data/folds.h"
#include "core/distill/student.h"
#include "core/train/distilled.h"
#include "core/train/fit.h"
#include "core/train/oblique.h"
#include "core/train/unseen.h"
#include "core/tree/cart.h"

namespace nsnt {
namespace {

GrowthLimits NetworkLimits(const Problem& problem, GrowthLimits defaults) {
  if (!problem.options.exact()) return problem.Limits(defaults);
  defaults.max_leaves = std::min(defaults.max_leaves, problem.leaf_limit);
  return defaults;
}

// The tree that the network grows from: the caller's, an oblique one grown on `rows` of `data`, or
// else the one from `grow_cart`.
absl::StatusOr<Tree> StartTree(const Problem& problem, const Dataset& data, RowSpan rows,
                               const GrowthLimits& limits, const Job& job,
                               const std::function<absl::StatusOr<Tree>()>& grow_cart) {
  if (problem.start != nullptr) return FirstLeaves(*problem.start, problem.start->LeafCount());
  job.Report("growing the tree", 0);
  if (!problem.options.network().oblique_start()) return grow_cart();
  return GrowOblique(data, rows, limits, ObliqueSettingsOf(problem.options), job);
}

Fit ToFit(const Problem& problem, Tree tree, NetworkSpec spec) {
  for (Leaf& leaf : tree.leaves) leaf = {};
  if (problem.start == nullptr) tree = WithUnseenAsTypical(std::move(tree), problem);
  spec = WithUnseenAsTypical(std::move(spec), problem);
  return {.predictor = {.tree = std::move(tree),
                        .shape = NetworkShape(WithoutIdleConnections(std::move(spec))),
                        .objective = problem.objective}};
}

// The sizes to try: `tree` at each depth, unless the caller chose the size.
std::vector<Tree> AtEachDepth(const Problem& problem, const Tree& tree) {
  const v1::TrainOptions& options = problem.options;
  if (problem.start != nullptr ||
      (!options.exact() && (options.has_max_leaves() || options.has_max_depth()))) {
    return {tree};
  }
  std::vector<Tree> trees;
  const std::vector<Path> paths = tree.Paths();
  std::vector<bool> keep(tree.splits.size());
  for (size_t level = 0; std::cmp_less(level, std::max(1, tree.Depth())); ++level) {
    for (const Path& path : paths) {
      if (level < path.size()) keep[path[level].split] = true;
    }
    trees.push_back(Subtree(tree, keep));
  }
  return trees;
}

absl::StatusOr<Fit> FitPaperRecipe(const Problem& problem, const Job& job) {
  constexpr double kValidationShare = 0.25;
  const Dataset& data = problem.data;
  const v1::NetworkOptions& options = problem.options.network();
  const Random random(problem.options.seed());
  const Fold rows = problem.Set().CheckFold(kValidationShare, random.Fork(0));
  Schedule schedule = WithOptions({.epochs = 100, .batch_rows = 32, .rate = 0.001}, options,
                                  AfterShareOfBudget(problem, 1));
  schedule.checks = schedule.epochs;
  const Contrast contrast = WithOptions(Contrast{.split = 100, .leaf = 1}, options);
  const GrowthLimits limits = NetworkLimits(problem, {.max_depth = 12});
  NSNT_ASSIGN_OR_RETURN(const Tree grown, StartTree(problem, data, rows.fit, limits, job, [&] {
                          return GrowCart(data, rows.fit, limits, job);
                        }));
  const std::vector<Tree> trees = AtEachDepth(problem, grown);
  const TrainingSet set = problem.Set().On(rows.fit);
  const NetworkSpec first = PaperStart(trees.front(), set, contrast);
  const Examples examples(data, problem.objective, first.scales, first.output);
  Tuned best;
  const Tree* chosen = nullptr;
  const double part = 1 / static_cast<double>(trees.size());
  for (double done = 0; const Tree& tree : trees) {
    NSNT_ASSIGN_OR_RETURN(Tuned tuned,
                          FineTune(PaperStart(tree, set, contrast), examples, rows.fit, rows.check,
                                   schedule, random, job.Part(done, done + part)));
    done += part;
    if (chosen != nullptr && tuned.check_loss >= best.check_loss) continue;
    best = std::move(tuned);
    chosen = &tree;
  }
  return ToFit(problem, *chosen, WithLeavesFromZero(std::move(best.spec)));
}

bool IsLong(const Problem& problem) { return problem.training.size() >= Recipe::kLongTableRows; }

// The sizes to try: a quarter of `tree`, unless the caller chose the size or much is to be learned,
// and then all of it.
std::vector<Tree> Ladder(const Problem& problem, const Student& student, const Tree& tree) {
  const bool size_is_given =
      problem.start != nullptr || (problem.options.has_max_leaves() && !problem.options.exact());
  const bool needs_all = IsLong(problem) && student.effort > problem.recipe.least_effort;
  if (size_is_given || needs_all || tree.LeafCount() < 16) return {tree};
  return {FirstLeaves(tree, tree.LeafCount() / 4), tree};
}

// Fine-tunes the trees of `ladder` from the smallest, until a larger one no longer pays on the
// check rows. Spare threads may work ahead, which changes the time and never the choice.
absl::StatusOr<Fit> Climb(const Problem& problem, const Student& student, std::vector<Tree> ladder,
                          Deadline deadline, Random random, const Job& job) {
  const auto schedule_of = [&](size_t rung) {
    SoftRecipe run = student.run;
    if (IsLong(problem) && rung + 1 < ladder.size()) {
      const size_t epochs = problem.recipe.quarter_size_row_visits / student.rows.fit.size();
      run.epochs = std::clamp(static_cast<int>(epochs), problem.recipe.least_epochs, run.epochs);
    }
    Schedule schedule = WithOptions(SoftSchedule(run, student.rows.fit.size()),
                                    problem.options.network(), deadline);
    schedule.checks = 5;
    schedule.trends = problem.trends;
    return schedule;
  };
  std::vector<absl::StatusOr<Tuned>> tuned(ladder.size());
  std::vector<bool> ended(ladder.size());
  std::mutex mutex;
  size_t chosen = 0;
  size_t judged = 0;
  std::atomic<bool> settled = false;
  const auto judge = [&](size_t rung) {
    const std::scoped_lock lock(mutex);
    ended[rung] = true;
    for (; !settled && judged < ladder.size() && ended[judged] && tuned[judged].ok(); ++judged) {
      const double loss = tuned[judged]->check_loss;
      const double needed = problem.recipe.least_gain * (student.teacher_loss + loss);
      if (judged == 0 || loss < tuned[chosen]->check_loss - needed) chosen = judged;
      settled = chosen != judged || loss <= problem.recipe.close_enough * student.teacher_loss;
    }
  };
  const Job rungs = schedule_of(0).replicas > 1 ? job.Subtask() : job;  // Replicas use the threads.
  rungs.ParallelFor(ladder.size(), [&](size_t rung) {
    if (settled) return;
    // Each rung is about four times the work of the last.
    const double end = std::pow(0.25, static_cast<double>(ladder.size() - 1 - rung));
    Job part = job.Part(rung == 0 ? 0 : end / 4, end);
    part.cancelled = [&] { return settled || job.Cancelled(); };
    tuned[rung] = FineTune(
        SoftStart(ladder[rung], problem.Set(), student.encoding, student.output, student.run.shape),
        student.examples, student.rows.fit, student.rows.check, schedule_of(rung),
        random.Fork(rung), part);
    judge(rung);
  });
  NSNT_RETURN_IF_ERROR(job.Check());
  return ToFit(problem, std::move(ladder[chosen]), std::move(tuned[chosen]->spec));
}

// None where the table is too small or its target constant.
absl::StatusOr<std::optional<Committee>> TrainCommitteeFor(const Problem& problem, const Job& job) {
  constexpr double kBudgetShare = 0.4;
  if (!CanTrainCommittee(problem.Set(), problem.recipe)) return std::nullopt;
  return TrainCommittee(problem.Set(), problem.recipe, problem.options.network(),
                        AfterShareOfBudget(problem, kBudgetShare),
                        Random(problem.options.seed()).Fork(0), job);
}

absl::StatusOr<Fit> FitSoftRecipe(const Problem& problem, const Job& job) {
  constexpr double kCommitteeShare = 0.5;
  const Random random(problem.options.seed());
  const Deadline deadline = AfterShareOfBudget(problem, 1);
  NSNT_ASSIGN_OR_RETURN(std::optional<Committee> committee,
                        TrainCommitteeFor(problem, job.Part(0, kCommitteeShare)));
  const Job rest = job.Part(kCommitteeShare, 1);
  NSNT_ASSIGN_OR_RETURN(
      const Student student,
      PrepareStudent(problem.Set(), committee ? &*committee : nullptr, problem.recipe,
                     problem.options.network(), random.Fork(1), rest));
  committee.reset();
  // Where the table allows, each leaf keeps enough rows for its rule to mean something.
  const int rows = static_cast<int>(problem.training.size());
  const GrowthLimits limits = NetworkLimits(
      problem, {.max_leaves = student.most_leaves, .min_leaf_rows = std::clamp(rows / 30, 1, 20)});
  NSNT_ASSIGN_OR_RETURN(const Tree tree,
                        StartTree(problem, student.guide, AllRows(student.guide.RowCount()), limits,
                                  rest, [&] { return GrowGuideTree(student, limits, rest); }));
  NSNT_ASSIGN_OR_RETURN(Fit fit, Climb(problem, student, Ladder(problem, student, tree), deadline,
                                       random.Fork(2), rest));
  fit.predictor.floor = FloorOf(problem);
  return fit;
}

}  // namespace

absl::StatusOr<Fit> FitNeuralTree(const Problem& problem, const Job& job) {
  return problem.options.recipe() == v1::RECIPE_PAPER ? FitPaperRecipe(problem, job)
                                                      : FitSoftRecipe(problem, job);
}

}  // namespace nsnt
