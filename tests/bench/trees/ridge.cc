// Prints the test error of oblique trees on a ridge function, as a share of CART's at the same
// size.
#include <cstdio>

#include "core/train/fit.h"
#include "tests/support/simulation.h"

namespace nsnt {
namespace {

constexpr size_t kRows = 4'000;
constexpr int kRuns = 10;
constexpr int kLeaves = 16;
constexpr double kNoise = 0.1;

double ErrorRatio(int features, v1::DirectionSearch search) {
  v1::TrainOptions options;
  options.set_max_leaves(kLeaves);
  options.mutable_oblique()->set_directions(search);
  Random random(1);
  double oblique = 0;
  double cart = 0;
  for (int run = 0; run < kRuns; ++run) {
    const RowFunction ridge = RandomRidge(features, random);
    const Dataset data = UniformDataset(kRows, features, ridge, kNoise, random);
    const Dataset test = UniformDataset(kRows, features, ridge, kNoise, random);
    const Problem problem{.data = data, .options = options, .training = AllRows(kRows)};
    oblique += MeanSquaredError(FitOblique(problem, {}).value().predictor.tree, test);
    cart += MeanSquaredError(FitCart(problem, {}).value().predictor.tree, test);
  }
  return oblique / cart;
}

void Run() {
  std::puts("| Features | Random | Data-driven | Optimised |\n| --- | --- | --- | --- |");
  for (const int features : {2, 5, 20}) {
    std::printf("| %d | %.2f | %.2f | %.2f |\n", features,
                ErrorRatio(features, v1::DIRECTION_SEARCH_RANDOM),
                ErrorRatio(features, v1::DIRECTION_SEARCH_DATA_DRIVEN),
                ErrorRatio(features, v1::DIRECTION_SEARCH_OPTIMIZED));
  }
}

}  // namespace
}  // namespace nsnt

int main() { nsnt::Run(); }
