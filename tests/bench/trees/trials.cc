// Fits default causal trees to simulated trials, and prints how often their intervals cover the
// true effect, how often they stay a single leaf, and how often they find a planted subgroup.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

#include "core/train/fit.h"
#include "tests/support/simulation.h"

namespace nsnt {
namespace {

constexpr int kRuns = 1'000;
constexpr int kFeatures = 5;
constexpr double kSubgroupEdge = 0.7;

double Baseline(Table::RowView row) { return row[1]; }
double NoEffect(Table::RowView /*row*/) { return 0; }
double Subgroup(Table::RowView row) { return row[0] >= kSubgroupEdge ? 1 : 0; }
double Slope(Table::RowView row) { return 2 * row[0] - row[2]; }

struct Design {
  const char* name;
  size_t rows = 4'000;
  double share = 0.5;
  bool ipw = false;
  bool share_given = false;
  bool weighted = false;
};

Fit FitTrial(const Design& design, const RowFunction& effect, Random& random) {
  Dataset data = AsTrial(UniformDataset(design.rows, kFeatures, Baseline, 1, random), design.share,
                         effect, random);
  if (design.weighted) std::ranges::generate(data.weights, [&] { return 0.2 + random.Uniform(); });
  v1::TrainOptions options;
  options.set_seed(random.Next());
  if (design.ipw) options.mutable_causal()->set_estimator(v1::EFFECT_ESTIMATOR_IPW);
  if (design.share_given) options.mutable_causal()->set_treatment_share(design.share);
  return FitCausal({.data = data, .options = options, .training = AllRows(design.rows)}, {})
      .value();
}

bool FindsSubgroup(const Tree& tree) {
  return !tree.splits.empty() && tree.splits[0].feature == 0 &&
         std::abs(tree.splits[0].threshold - kSubgroupEdge) < 0.1;
}

struct Tally {
  double leaves = 0;
  double covered = 0;
  double single_leaf_runs = 0;
  double subgroup_runs = 0;

  double Coverage() const { return 100 * covered / leaves; }
};

Tally Simulate(const Design& design, const RowFunction& effect, Random& random) {
  const Table population = UniformDataset(10'000, kFeatures, NoEffect, 0, random).table;
  Tally tally;
  for (int run = 0; run < kRuns; ++run) {
    const Fit fit = FitTrial(design, effect, random);
    const std::vector<double> truths = MeanByLeaf(fit.predictor.tree, population, effect);
    for (size_t leaf = 0; leaf < truths.size(); ++leaf) {
      const v1::Interval& interval = fit.effects[leaf].interval();
      ++tally.leaves;
      if (interval.lower() <= truths[leaf] && truths[leaf] <= interval.upper()) ++tally.covered;
    }
    if (truths.size() == 1) ++tally.single_leaf_runs;
    if (FindsSubgroup(fit.predictor.tree)) ++tally.subgroup_runs;
  }
  return tally;
}

void Run() {
  std::puts(
      "| Trial | Coverage: no effect | Subgroup | Slope | One leaf with no effect | Subgroup found "
      "|"
      "\n| --- | --- | --- | --- | --- | --- |");
  Random random(1);
  for (const Design& design :
       std::vector<Design>{{.name = "REG"},
                           {.name = "REG, a quarter treated", .share = 0.25},
                           {.name = "REG, row weights", .weighted = true},
                           {.name = "REG, 500 rows", .rows = 500},
                           {.name = "IPW, share estimated", .ipw = true},
                           {.name = "IPW, share given", .ipw = true, .share_given = true}}) {
    const Tally none = Simulate(design, NoEffect, random);
    const Tally subgroup = Simulate(design, Subgroup, random);
    const Tally slope = Simulate(design, Slope, random);
    std::printf("| %s | %.1f%% | %.1f%% | %.1f%% | %.1f%% | %.1f%% |\n", design.name,
                none.Coverage(), subgroup.Coverage(), slope.Coverage(),
                100 * none.single_leaf_runs / kRuns, 100 * subgroup.subgroup_runs / kRuns);
  }
}

}  // namespace
}  // namespace nsnt

int main() { nsnt::Run(); }
