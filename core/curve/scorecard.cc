#include "core/curve/scorecard.h"

#include <algorithm>
#include <array>
#include <cstddef>

namespace nsnt {
namespace {

bool IsRun(RowSpan rows) {
  RowIndex gaps = 0;
  for (RowIndex i = 0; i < rows.size(); ++i) gaps |= rows[i] ^ (rows[0] + i);
  return gaps == 0;
}

}  // namespace

void Scorecard::ForEachTerm(size_t score, const Table& table, RowSpan rows,
                            std::span<const int> rules, TermSink use) const {
  constexpr size_t kTileRows = 512;  // Few enough to stay in the fastest cache.
  std::array<double, kTileRows> gathered;
  std::array<double, kTileRows> terms;
  for (size_t first = 0; first < rows.size(); first += kTileRows) {
    const RowSpan tile = rows.subspan(first, std::min(kTileRows, rows.size() - first));
    const bool in_place = IsRun(tile);
    for (size_t item = 0; item < items.size(); ++item) {
      const std::vector<double>& cells = table.columns[items[item].feature];
      for (size_t i = 0; !in_place && i < tile.size(); ++i) gathered[i] = cells[tile[i]];
      items[item].curves[score].AtEach({in_place ? &cells[tile[0]] : gathered.data(), tile.size()},
                                       terms.data());
      const auto is_one = [&](const std::vector<double>& of_rule) { return of_rule[item] == 1; };
      if (tile.size() < weights.size() || !std::ranges::all_of(weights, is_one)) {
        for (size_t i = 0; i < tile.size(); ++i) terms[i] *= weights[rules[first + i]][item];
      }
      use(items[item].feature, first, {terms.data(), tile.size()});
    }
  }
}

void Scorecard::AddCurves(const Table& table, RowSpan rows, std::span<const int> rules,
                          ScoreMatrix& scores) const {
  const size_t width = scores.width;
  if (rows.size() == 1) {  // Tiles would cost more than they save.
    for (size_t item = 0; item < items.size(); ++item) {
      const double cell = table.columns[items[item].feature][rows[0]];
      for (size_t score = 0; score < width; ++score) {
        scores.values[score] += weights[rules[0]][item] * items[item].curves[score].At(cell);
      }
    }
    return;
  }
  for (size_t score = 0; score < width; ++score) {
    ForEachTerm(score, table, rows, rules, [&](int, size_t first, std::span<const double> terms) {
      double* const sums = &scores.Row(first)[score];
#pragma GCC unroll 4
      for (size_t i = 0; i < terms.size(); ++i) sums[i * width] += terms[i];
    });
  }
}

}  // namespace nsnt
