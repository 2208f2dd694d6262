#include "core/distill/extra_rows.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace nsnt {
namespace {

// Neighbours are sought within blocks of similar rows, so that the search is linear in the rows.
constexpr size_t kBlockRows = 512;
// The most that one feature adds to a squared distance: that of two different categories.
constexpr float kFarApart = 2;

// Where each cell lies, by column: numbers in spreads with their tails squashed, categories so far
// apart that any two differ by kFarApart, and gaps likewise far from everything else.
using Positions = std::vector<std::vector<float>>;

Positions Locate(const Schema& schema, const Table& table) {
  Positions positions(table.columns.size());
  for (size_t index = 0; index < positions.size(); ++index) {
    const Feature& feature = schema.features[index];
    for (const double cell : table.columns[index]) {
      constexpr double kFar = 1e3;
      const double place = feature.IsCategorical()
                               ? kFarApart * cell
                               : std::asinh((cell - feature.typical) / feature.spread);
      positions[index].push_back(IsMissing(cell) ? -2 * kFar
                                                 : std::clamp(place, -kFar, kFar * kFar));
    }
  }
  return positions;
}

// Halves `rows` along random features until each part is a block.
void CutIntoBlocks(const Positions& positions, std::span<RowIndex> rows, Random& random,
                   std::vector<RowSpan>& blocks) {
  if (rows.size() <= kBlockRows) {
    blocks.emplace_back(rows);
    return;
  }
  const std::vector<float>& column = positions[random.Below(positions.size())];
  std::ranges::stable_sort(rows, {}, [&](RowIndex row) { return column[row]; });
  CutIntoBlocks(positions, rows.first(rows.size() / 2), random, blocks);
  CutIntoBlocks(positions, rows.subspan(rows.size() / 2), random, blocks);
}

void FindNeighboursInBlock(const Positions& positions, RowSpan block, size_t wanted,
                           std::vector<RowList>& neighbours) {
  // Fixed-length columns, which the compiler vectorises.
  std::vector<std::array<float, kBlockRows>> columns(positions.size());
  for (size_t feature = 0; feature < positions.size(); ++feature) {
    for (size_t i = 0; i < block.size(); ++i) columns[feature][i] = positions[feature][block[i]];
  }
  std::vector<std::pair<float, RowIndex>> others;
  for (size_t from = 0; from < block.size(); ++from) {
    std::array<float, kBlockRows> distances{};
    for (const auto& column : columns) {
      const float here = column[from];
      for (size_t to = 0; to < kBlockRows; ++to) {
        const float square = (column[to] - here) * (column[to] - here);
        distances[to] += square < kFarApart ? square : kFarApart;
      }
    }
    others.clear();
    for (size_t to = 0; to < block.size(); ++to) {
      if (to != from || block.size() == 1) others.emplace_back(distances[to], block[to]);
    }
    const size_t count = std::min(wanted, others.size());
    std::ranges::partial_sort(others, others.begin() + count);
    for (size_t i = 0; i < count; ++i) neighbours[block[from]].push_back(others[i].second);
  }
}

// Each row's nearest rows. A row that is alone has itself.
std::vector<RowList> FindNeighbours(const Schema& schema, const Table& table, size_t wanted,
                                    Random& random, const Job& job) {
  const Positions positions = Locate(schema, table);
  RowList rows = AllRows(table.RowCount());
  std::vector<RowSpan> blocks;
  CutIntoBlocks(positions, rows, random, blocks);
  std::vector<RowList> neighbours(rows.size());
  job.ParallelFor(blocks.size(), [&](size_t block) {
    if (!job.Cancelled()) FindNeighboursInBlock(positions, blocks[block], wanted, neighbours);
  });
  return neighbours;
}

double MoveToward(const Feature& feature, double from, double to, const Reach& reach, double draw) {
  if (feature.IsCategorical() || IsMissing(from) || IsMissing(to)) return draw < 0.5 ? from : to;
  const double step = std::lerp(reach.least_step, reach.most_step, draw);
  const double cell = std::clamp(std::lerp(from, to, step), feature.min, feature.max);
  return feature.whole_numbers ? std::round(cell) : cell;
}

}  // namespace

void AppendExtraRows(const Schema& schema, size_t count, Random random, const Job& job,
                     Table& table, const Reach& reach) {
  if (count == 0) return;
  const std::vector<RowList> neighbours =
      FindNeighbours(schema, table, reach.neighbours, random, job);
  std::vector<std::vector<uint32_t>> category_rows;
  for (size_t feature = 0; feature < table.columns.size(); ++feature) {
    std::vector<uint32_t>& rows =
        category_rows.emplace_back(schema.features[feature].categories.size());
    for (const double cell : table.columns[feature]) {
      if (!rows.empty() && cell >= 0) ++rows[static_cast<size_t>(cell)];
    }
    table.columns[feature].reserve(neighbours.size() + count);
  }
  for (size_t i = 0; i < count && !job.Cancelled(); ++i) {
    const size_t from = i % neighbours.size();
    const size_t neighbour = neighbours[from][random.Below(neighbours[from].size())];
    for (size_t feature = 0; feature < table.columns.size(); ++feature) {
      std::vector<double>& column = table.columns[feature];
      const size_t to =
          random.Uniform() < reach.stray_share ? random.Below(neighbours.size()) : neighbour;
      const double cell =
          MoveToward(schema.features[feature], column[from], column[to], reach, random.Uniform());
      const bool alone = !category_rows[feature].empty() && cell >= 0 &&
                         category_rows[feature][static_cast<size_t>(cell)] == 1;
      column.push_back(alone && random.Uniform() < reach.unseen_share ? kUnseenCategory : cell);
    }
  }
}

}  // namespace nsnt
