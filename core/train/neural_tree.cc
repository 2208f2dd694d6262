#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "core/base/status_macros.h"
#include "core/distill/student_data.h"
#include "core/train/fit.h"
#include "core/train/oblique.h"
#include "core/tree/cart.h"

namespace nsnt {
namespace {

// A larger network must lower the loss by this share to be worth its longer rules.
constexpr double kLeastGain = 0.003;
// A network this close to its teacher, as a share of the teacher's own loss, is large enough.
constexpr double kCloseEnough = 0.01;

// When `share` of the time budget, counted from now, is spent.
Deadline After(const v1::NetworkOptions& options, double share) {
  if (!options.has_time_budget_seconds()) return std::nullopt;
  const std::chrono::duration<double> budget(share * options.time_budget_seconds());
  return Schedule::Clock::now() + std::chrono::duration_cast<Schedule::Clock::duration>(budget);
}

GrowthLimits NetworkLimits(const Problem& problem, GrowthLimits defaults) {
  if (!problem.options.exact()) return problem.Limits(defaults);
  defaults.max_leaves = std::min(defaults.max_leaves, problem.leaf_limit);
  return defaults;
}

// The tree that the network grows from: the caller's, or one grown on `rows` of `data`.
absl::StatusOr<Tree> StartTree(const Problem& problem, const Dataset& data, RowSpan rows,
                               const GrowthLimits& limits, const Job& job) {
  if (problem.start != nullptr) return FirstLeaves(*problem.start, problem.start->LeafCount());
  job.Report("growing the tree", 0);
  if (!problem.options.network().oblique_start()) return GrowCart(data, rows, limits, job);
  return GrowOblique(data, rows, limits, ObliqueSettingsOf(problem.options), job);
}

Fit ToFit(const Problem& problem, Tree tree, NetworkSpec spec) {
  for (Leaf& leaf : tree.leaves) leaf = {};
  return {
      .predictor = {.tree = std::move(tree),
                    .network = std::make_shared<Network>(WithoutIdleConnections(std::move(spec))),
                    .objective = problem.objective}};
}

absl::StatusOr<Fit> FitPaperRecipe(const Problem& problem, const Job& job) {
  const Dataset& data = problem.data;
  const v1::NetworkOptions& options = problem.options.network();
  const Schedule schedule =
      WithOptions({.epochs = 100, .batch_rows = 32, .rate = 0.001}, options, After(options, 1));
  const Contrast contrast = WithOptions(Contrast{.split = 100, .leaf = 1}, options);
  NSNT_ASSIGN_OR_RETURN(Tree tree, StartTree(problem, data, problem.training,
                                             NetworkLimits(problem, {.max_depth = 12}), job));
  NetworkSpec spec = PaperStart(tree, problem.Set(), contrast);
  const Examples examples(data, problem.objective, spec.scales, spec.output);
  NSNT_ASSIGN_OR_RETURN(Tuned tuned, FineTune(std::move(spec), examples, problem.training, {},
                                              schedule, Random(problem.options.seed()), job));
  return ToFit(problem, std::move(tree), WithLeavesFromZero(std::move(tuned.spec)));
}

// Leaves grow with the square root of the rows. Where the table allows, each keeps enough rows for
// its rule to mean something.
GrowthLimits SoftLimits(const Problem& problem) {
  const auto rows = static_cast<int>(problem.training.size());
  const int most = UsesCommittee(problem.Set()) ? AffordableLeaves(problem.data.schema) : 512;
  return NetworkLimits(problem,
                       {.max_leaves = std::min(most, static_cast<int>(2.5 * std::sqrt(rows))),
                        .min_leaf_rows = std::clamp(rows / 30, 1, 20)});
}

// The sizes to try, ascending, each a quarter of the next. The last is the whole of `tree`.
std::vector<Tree> Ladder(const Problem& problem, const Tree& tree) {
  const bool size_is_given =
      problem.start != nullptr || (problem.options.has_max_leaves() && !problem.options.exact());
  const size_t rungs = UsesCommittee(problem.Set()) ? 2 : 3;
  std::vector<Tree> ladder = {tree};
  while (!size_is_given && ladder.size() < rungs && ladder.front().LeafCount() >= 16) {
    ladder.insert(ladder.begin(), FirstLeaves(tree, ladder.front().LeafCount() / 4));
  }
  return ladder;
}

// Fine-tunes the trees of `ladder` from the smallest, until a larger one no longer pays on the
// check rows. Spare threads may work ahead, which changes the time and never the choice.
absl::StatusOr<Fit> Climb(const Problem& problem, const StudentData& student,
                          std::vector<Tree> ladder, Deadline deadline, Random random,
                          const Job& job) {
  Schedule schedule = WithOptions(SoftSchedule(student.recipe, student.rows.fit.size()),
                                  problem.options.network(), deadline);
  schedule.checks = 5;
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
      const double needed = kLeastGain * (student.teacher_loss + loss);
      if (judged == 0 || loss < tuned[chosen]->check_loss - needed) chosen = judged;
      settled = chosen != judged || loss <= kCloseEnough * student.teacher_loss;
    }
  };
  const Job rungs = schedule.replicas > 1 ? job.Subtask() : job;  // Replicas use the threads.
  rungs.ParallelFor(ladder.size(), [&](size_t rung) {
    if (settled) return;
    // Each rung is about four times the work of the last.
    const double end = std::pow(0.25, static_cast<double>(ladder.size() - 1 - rung));
    Job part = job.Part(rung == 0 ? 0 : end / 4, end);
    part.cancelled = [&] { return settled || job.Cancelled(); };
    tuned[rung] = FineTune(SoftStart(ladder[rung], problem.Set(), student.encoding, student.output,
                                     student.recipe.shape),
                           student.examples, student.rows.fit, student.rows.check, schedule,
                           random.Fork(rung), part);
    judge(rung);
  });
  NSNT_RETURN_IF_ERROR(job.Check());
  return ToFit(problem, std::move(ladder[chosen]), std::move(tuned[chosen]->spec));
}

absl::StatusOr<Fit> FitSoftRecipe(const Problem& problem, const Job& job) {
  const v1::NetworkOptions& options = problem.options.network();
  const Random random(problem.options.seed());
  const TrainingSet set = problem.Set();
  const Deadline deadline = After(options, 1);
  const double share = UsesCommittee(problem.Set()) ? 0.6 : 0.05;
  NSNT_ASSIGN_OR_RETURN(
      const StudentData student,
      PrepareStudent(set, options, After(options, 0.4), random.Fork(0), job.Part(0, share)));

  const Job rest = job.Part(share, 1);
  NSNT_ASSIGN_OR_RETURN(const Tree tree,
                        StartTree(problem, student.guide ? *student.guide : problem.data,
                                  student.tree_rows, SoftLimits(problem), rest));
  return Climb(problem, student, Ladder(problem, tree), deadline, random.Fork(1), rest);
}

}  // namespace

absl::StatusOr<Fit> FitNeuralTree(const Problem& problem, const Job& job) {
  return problem.options.recipe() == v1::RECIPE_PAPER ? FitPaperRecipe(problem, job)
                                                      : FitSoftRecipe(problem, job);
}

}  // namespace nsnt
