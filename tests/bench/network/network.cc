// Prints the rows per CPU second of the vectorised network beside the reference's, on one thread.
#include "core/network/network.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <ctime>
#include <functional>

#include "core/network/reference.h"
#include "core/network/start.h"
#include "core/tree/cart.h"
#include "tests/support/random_data.h"

namespace nsnt {
namespace {

constexpr size_t kRows = 10'000;
constexpr int kFeatures = 20;
constexpr int kRepeats = 7;

double RowsPerSecond(const std::function<void()>& score_all_rows) {
  const std::clock_t start = std::clock();
  score_all_rows();
  return static_cast<double>(kRows * CLOCKS_PER_SEC) / static_cast<double>(std::clock() - start);
}

void Compare(const Dataset& data, int leaves, bool free_splits) {
  const RowList rows = AllRows(kRows);
  const Tree tree = GrowCart(data, rows, {.max_leaves = leaves}, {}).value();
  const Network network(SoftStart(tree, data, rows, CurveEncoding(data, rows, free_splits ? 16 : 1),
                                  {}, {.free_splits = free_splits, .linear_term = free_splits}));
  std::array<std::array<double, 2>, kRepeats> runs{};
  for (auto& [vectorised, reference] : runs) {
    vectorised = RowsPerSecond([&] { network.Scores(data.table, rows); });
    reference = RowsPerSecond([&] {
      for (const RowIndex row : rows) ReferenceScores(network.Spec(), data.table.Row(row));
    });
  }
  std::ranges::sort(runs, {}, [](const auto& run) { return run[0] / run[1]; });
  const auto [vectorised, reference] = runs[kRepeats / 2];
  std::printf("| %d | %s | %.0f | %.0f | %.0f | %.1f |\n", leaves, free_splits ? "free" : "strict",
              static_cast<double>(network.Spec().ParameterCount()), vectorised, reference,
              vectorised / reference);
}

}  // namespace
}  // namespace nsnt

int main() {
  nsnt::Random random(1);
  const nsnt::Dataset data = nsnt::RandomDataset(
      {.rows = nsnt::kRows, .numeric = nsnt::kFeatures, .categorical = 0, .missing_share = 0},
      random);
  std::puts("| Leaves | Connections | Parameters | Vectorised rows/s | Reference rows/s | Ratio |");
  std::puts("| --- | --- | --- | --- | --- | --- |");
  for (const int leaves : {32, 128}) {
    for (const bool free_splits : {false, true}) nsnt::Compare(data, leaves, free_splits);
  }
}
