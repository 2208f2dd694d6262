#include "core/card/column.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "absl/time/civil_time.h"
#include "core/base/decimal.h"

namespace nsnt::card_fit {
namespace {

// A number, and the coarsest step of which it is a multiple.
struct Round {
  double value = 0;
  double step = 0;
};

// The roundest number from `low` to `high`.
Round RoundestNumber(double low, double high) {
  constexpr int kExactDigits = 15;
  if (low <= 0 && high >= 0) return {0, HUGE_VAL};
  const double top = std::floor(std::log10(std::max(-low, high)));
  for (int digit = 0; digit < kExactDigits; ++digit) {
    for (const double share : {1.0, 0.5}) {
      const double step = share * std::pow(10, top - digit);
      const double value =
          RoundToDigits(std::round((low / 2 + high / 2) / step) * step, kExactDigits);
      if (value >= low && value <= high) return {value, step};
    }
  }
  return {high, 0};
}

// The same for days, where the first of a year or a month is round.
Round RoundestDay(double low, double high) {
  constexpr double kFarthestDay = 1e7;
  if (std::max(-low, high) > kFarthestDay) return RoundestNumber(low, high);
  const absl::CivilDay epoch(1970, 1, 1);
  const absl::CivilDay last = epoch + static_cast<int64_t>(std::floor(high));
  const std::pair<absl::CivilDay, double> firsts[] = {
      {absl::CivilYear(last), 365}, {absl::CivilMonth(last), 30}, {last, 1}};
  for (const auto& [first, step] : firsts) {
    if (const auto day = static_cast<double>(first - epoch); day >= low) return {day, step};
  }
  return RoundestNumber(low, high);
}

// The ranks that divide `count` sorted values into windows: even ones, and finer ones in the tails.
std::vector<size_t> WindowRanks(size_t count, size_t even_windows) {
  std::vector<size_t> ranks;
  const size_t last = count - 1;
  for (size_t i = 0; i <= even_windows; ++i) ranks.push_back(last * i / even_windows);
  for (size_t tail = last / even_windows / 2, i = 0; tail > 0 && i < 5; tail /= 2, ++i) {
    ranks.insert(ranks.end(), {tail, last - tail});
  }
  std::ranges::sort(ranks);
  return ranks;
}

// Drops the copies of a value beyond one window's worth, so that the other values get the windows.
void ThinFrequentValues(std::vector<double>& sorted, size_t windows) {
  for (int pass = 0; pass < 2; ++pass) {
    const size_t most = sorted.size() / windows + 1;
    size_t kept = 0;
    for (const double value : sorted) {
      if (kept < most || sorted[kept - most] != value) sorted[kept++] = value;
    }
    sorted.resize(kept);
  }
}

// One round number in each window of `sorted`, or at each of few values, with its step.
std::map<double, double> RoundEdges(const Feature& feature, std::vector<double> sorted,
                                    size_t windows) {
  std::vector<double> distinct = sorted;
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  std::map<double, double> edges;
  const auto add = [&](double low, double high) {
    // A long decimal is not worth hitting exactly.
    const auto at = std::ranges::lower_bound(distinct, low);
    if (!feature.whole_numbers && at != distinct.begin()) low -= low / 10 - at[-1] / 10;
    Round edge =
        feature.type == FeatureType::kDate ? RoundestDay(low, high) : RoundestNumber(low, high);
    if (feature.whole_numbers) edge.value = std::ceil(edge.value);
    edges.emplace(edge.value, edge.step);
  };
  if (distinct.size() <= windows) {
    for (const double value : distinct) add(value, value);
    return edges;
  }
  ThinFrequentValues(sorted, windows);
  const std::vector<size_t> ranks = WindowRanks(sorted.size(), windows);
  for (size_t i = 1; i < ranks.size(); ++i) {
    const double low = sorted[ranks[i - 1]];
    const auto next = std::ranges::upper_bound(distinct, low);
    // After a frequent value, the next edge must set it apart.
    const bool taken = edges.contains(low) && next != distinct.end();
    add(taken ? *next : low, std::max(taken ? *next : low, sorted[ranks[i]]));
  }
  return edges;
}

void BinNumbers(const Feature& feature, const std::vector<double>& cells, size_t windows,
                Column& column) {
  const std::vector<double>& codes = column.plan.codes;
  std::vector<double> sorted;
  for (const double cell : cells) {
    if (!IsMissing(cell) && !std::ranges::binary_search(codes, cell)) sorted.push_back(cell);
  }
  std::ranges::sort(sorted);
  std::map<double, double> edges = RoundEdges(feature, std::move(sorted), windows);
  if (column.IsFixed()) {
    // Slopes also need the two ends of the range.
    const std::map<double, double> free = std::exchange(edges, {});
    for (const double edge : column.plan.breaks) edges[edge] = HUGE_VAL;
    if (!column.plan.steps && !free.empty()) {
      if (free.begin()->first < edges.begin()->first) edges.insert(*free.begin());
      if (free.rbegin()->first > edges.rbegin()->first) edges.insert(*free.rbegin());
    }
  }
  for (const auto& [edge, step] : edges) {
    column.edges.push_back(edge);
    const double digits = std::log10(feature.spread / std::max(step, 1e-300));
    column.digits.push_back(edges.size() < windows / 2 ? 0 : std::clamp(digits, 0.0, 3.0));
  }
  column.form = column.plan.steps ? Column::Form::kSteps : Column::Form::kSlopes;
  column.ordinary_bins = edges.size() + 1;
  column.totals.resize(column.ordinary_bins + 1 + codes.size());
  for (size_t row = 0; row < cells.size(); ++row) {
    const double cell = cells[row];
    const auto code = std::ranges::find(codes, cell);
    if (IsMissing(cell) || code != codes.end()) {
      column.bins[row] = column.GapBin() + (IsMissing(cell) ? 0 : 1 + (code - codes.begin()));
      continue;
    }
    const auto end = std::ranges::upper_bound(column.edges, cell);
    column.bins[row] = end - column.edges.begin();
    if (end == column.edges.begin() || end == column.edges.end()) continue;
    // Halves keep the widest ranges finite.
    const double width = *end / 2 - end[-1] / 2;
    if (width > 0) column.ways[row] = static_cast<float>((cell / 2 - end[-1] / 2) / width);
  }
}

void BinLabels(const Feature& feature, const std::vector<double>& cells, const CardRecipe& recipe,
               Column& column) {
  std::vector<int> ordinary = column.plan.order;
  column.form = ordinary.empty() ? Column::Form::kLabels : Column::Form::kSteps;
  if (ordinary.empty()) {
    std::vector<double> rows(feature.categories.size());
    for (const double cell : cells) {
      if (cell >= 0) ++rows[static_cast<size_t>(cell)];
    }
    double rare_rows = 0;
    for (const double count : rows) rare_rows += count < recipe.least_label_rows ? count : 0;
    const bool pooled = rare_rows <= recipe.most_pooled_share * static_cast<double>(cells.size());
    const double least_rows = pooled ? recipe.least_label_rows : 1;
    for (int category = 0; category < std::ssize(rows); ++category) {
      if (rows[category] >= least_rows) ordinary.push_back(category);
    }
  }
  column.ordinary_bins = std::max<size_t>(ordinary.size(), 1);
  column.totals.resize(column.ordinary_bins + 2);
  column.category_bins.assign(feature.categories.size(), column.RareBin());
  for (size_t bin = 0; bin < ordinary.size(); ++bin) column.category_bins[ordinary[bin]] = bin;
  for (size_t row = 0; row < cells.size(); ++row) {
    const double cell = cells[row];
    column.bins[row] = cell >= 0         ? column.category_bins[static_cast<size_t>(cell)]
                       : IsMissing(cell) ? column.GapBin()
                                         : column.RareBin();
  }
}

}  // namespace

Column::Column(const Dataset& data, int feature, ColumnPlan plan, const CardRecipe& recipe)
    : feature(feature), plan(std::move(plan)), bins(data.RowCount()), ways(data.RowCount()) {
  const Feature& described = data.schema.features[feature];
  const std::vector<double>& cells = data.table.columns[feature];
  if (described.IsCategorical()) {
    BinLabels(described, cells, recipe, *this);
  } else {
    BinNumbers(described, cells, recipe.edges, *this);
  }
  for (size_t row = 0; row < cells.size(); ++row) {
    Total& total = totals[bins[row]];
    total.rows += 1;
    total.row_ways += ways[row];
    total.weight += data.weights[row];
    total.weight_ways += data.weights[row] * ways[row];
  }
}

}  // namespace nsnt::card_fit
