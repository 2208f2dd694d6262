// Fits trees to pure noise, where every departure from zero is error. Writes the pointwise RMSE to
// stdout as CSV, for plot_end_cuts.py, and honest trees' mean squared error to stderr.
#include <cmath>
#include <cstdio>
#include <vector>

#include "core/train/fit.h"
#include "tests/support/simulation.h"

namespace nsnt {
namespace {

constexpr size_t kRows = 1'000;
constexpr int kRuns = 4'000;
constexpr int kSteps = 200;

double Zero(Table::RowView /*row*/) { return 0; }

struct Method {
  const char* name;
  bool causal = false;
  bool honest = false;
  bool pruned = false;  // By cross-validation; otherwise it has a set depth.
  v1::EffectEstimator estimator = v1::EFFECT_ESTIMATOR_UNSPECIFIED;
};

Tree FitNoise(const Method& method, int depth, double min_child_share, Random& random) {
  Dataset data = UniformDataset(kRows, 1, Zero, 1, random);
  if (method.causal) data = AsTrial(std::move(data), 0.5, Zero, random);
  v1::TrainOptions options;
  options.set_seed(random.Next());
  options.set_honest(method.honest);
  options.set_min_leaf_rows(1);
  options.set_min_child_share(min_child_share);
  options.mutable_causal()->set_estimator(method.estimator);
  if (!method.pruned) options.set_max_depth(depth);
  const Problem problem{.data = data, .options = options, .training = AllRows(kRows)};
  return (method.causal ? FitCausal : FitCart)(problem, {}).value().predictor.tree;
}

void PrintPointwiseError(const Method& method, double min_child_share) {
  Random random(1);
  std::vector<double> squares(kSteps + 1);
  for (int run = 0; run < kRuns; ++run) {
    const Tree tree = FitNoise(method, 1, min_child_share, random);
    for (int step = 0; step <= kSteps; ++step) {
      const Leaf& leaf = tree.leaves[tree.FindLeaf(std::vector{1.0 * step / kSteps})];
      squares[step] += std::pow(leaf.scores.front().intercept, 2);
    }
  }
  for (int step = 0; step <= kSteps; ++step) {
    std::printf("%s,%g,%g,%.4f\n", method.name, min_child_share, 1.0 * step / kSteps,
                std::sqrt(squares[step] / kRuns));
  }
}

// Returns whether the error is under its bound, 2^(depth + 1) / (estimation rows + 1).
bool PrintHonestError(int depth) {
  Random random(2);
  double error = 0;
  for (int run = 0; run < kRuns; ++run) {
    const Tree tree = FitNoise({.name = "honest", .honest = true}, depth, 0, random);
    error += MeanSquaredError(tree, UniformDataset(kRows, 1, Zero, 0, random)) / kRuns;
  }
  const double bound = std::pow(2, depth + 1) / (kRows / 2.0 + 1);
  std::fprintf(stderr, "honest, depth %d: mean squared error %.4f, bound %.4f\n", depth, error,
               bound);
  return error < bound;
}

int Run() {
  std::puts("tree,min_child_share,x,rmse");
  for (const Method& method : std::vector<Method>{
           {.name = "plain stump"},
           {.name = "honest stump", .honest = true},
           {.name = "pruned tree", .pruned = true},
           {.name = "causal REG stump", .causal = true},
           {.name = "causal IPW stump", .causal = true, .estimator = v1::EFFECT_ESTIMATOR_IPW},
           {.name = "honest causal REG stump", .causal = true, .honest = true}}) {
    for (const double min_child_share : {0.0, 0.1}) PrintPointwiseError(method, min_child_share);
  }
  bool bounded = true;
  for (const int depth : {1, 2, 3, 5}) bounded &= PrintHonestError(depth);
  return bounded ? 0 : 1;
}

}  // namespace
}  // namespace nsnt

int main() { return nsnt::Run(); }
