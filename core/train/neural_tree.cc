#include <memory>
#include <utility>

#include "core/base/status_macros.h"
#include "core/network/fine_tune.h"
#include "core/network/start.h"
#include "core/train/fit.h"
#include "core/train/folds.h"
#include "core/tree/cart.h"

namespace nsnt {
namespace {

Fit ToFit(const Dataset& data, const Tree& tree, NetworkSpec spec) {
  Fit fit{.predictor = {.tree = FirstLeaves(tree, tree.LeafCount()),
                        .network = std::make_shared<Network>(WithoutIdleConnections(std::move(spec))),
                        .link = SmoothLink(data.schema.ClassCount())}};
  for (Leaf& leaf : fit.predictor.tree.leaves) leaf = {};
  return fit;
}

absl::StatusOr<Fit> FitPaper(const Problem& problem, const Job& job) {
  const Dataset& data = problem.data;
  NSNT_ASSIGN_OR_RETURN(const Tree tree,
                        GrowCart(data, problem.training, problem.Limits({.max_depth = 12}), job));
  NetworkSpec spec = PaperStart(tree, data, problem.training, {.split = 100, .leaf = 1});
  const Examples examples(data, spec.scales, spec.output);
  NSNT_ASSIGN_OR_RETURN(Tuned tuned, FineTune(std::move(spec), examples, problem.training, {}, {},
                                              Random(problem.options.seed()), job));
  return ToFit(data, tree, std::move(tuned.spec));
}

}  // namespace

absl::StatusOr<Fit> FitNeuralTree(const Problem& problem, const Job& job) {
  if (problem.options.recipe() == v1::RECIPE_PAPER) return FitPaper(problem, job);
  const Dataset& data = problem.data;
  const Random random(problem.options.seed());
  const Fold fold = problem.validation.empty() ? SetAside(data, problem.training, 0.15, random)
                                               : Fold{problem.training, problem.validation};
  const GrowthLimits limits{.max_leaves = fold.fit.size() > 2000 ? 128 : 32, .min_leaf_rows = 3};
  NSNT_ASSIGN_OR_RETURN(
      const Tree tree,
      GrowCart(data, fold.fit, problem.options.exact() ? limits : problem.Limits(limits), job));
  const Encoding encoding = CurveEncoding(data, fold.fit, 1);
  const Scale output = TargetScale(data, fold.fit);
  const auto rows = static_cast<double>(fold.fit.size());
  const Schedule schedule{
      .epochs = std::max(30, static_cast<int>(40000 / (rows + 64))),
      .batch_rows = 64,
      .rate = 0.02,
      .second_decay = 0.99,
      .anneal = true,
      .layers = {{.rate = 0},
                 {.added_l2 = 3 / rows, .added_l1 = 0.2 / rows},
                 {},
                 {.l2 = 3 / rows, .added_l2 = 10 / rows}}};
  NSNT_ASSIGN_OR_RETURN(
      Tuned tuned, FineTune(SoftStart(tree, data, fold.fit, encoding, output, {.free_splits = true}),
                            Examples(data, encoding.front.scales, output), fold.fit, fold.check,
                            schedule, random, job));
  return ToFit(data, tree, std::move(tuned.spec));
}

}  // namespace nsnt
