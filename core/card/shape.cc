#include "core/card/shape.h"

#include <numeric>

namespace nsnt::card_fit {

std::vector<double> Shape::Heights() const {
  std::vector<double> heights;
  heights.reserve(PartCount());
  for (const Ramp& ramp : ramps) heights.push_back(ramp.height);
  for (const Own& own : owns) heights.push_back(own.height);
  return heights;
}

double Shape::Price(const Column& column, const Pricing& pricing) const {
  if (IsFlat()) return 0;
  double price = ramps.empty() ? 0 : label_price;
  for (const Ramp& ramp : ramps) price += ramp.price;
  for (const Own& own : owns) price += own.price;
  if (column.IsFixed()) return price;
  return price + pricing.column_price + CountTurns(ramps) * pricing.recipe->turn_price;
}

int CountTurns(std::span<const Ramp> ramps) {
  int turns = 0;
  for (size_t i = 1; i < ramps.size(); ++i) {
    if ((ramps[i].height > 0) != (ramps[i - 1].height > 0)) ++turns;
  }
  return turns;
}

Layout::Layout(const Column& column, const Shape& shape)
    : ordinary_levels(shape.ramps.size() + 1),
      places(column.totals.size()),
      shares(ordinary_levels + column.totals.size() - column.ordinary_bins),
      bin_counts(ordinary_levels) {
  const auto extra_level = [&](size_t bin) { return ordinary_levels + bin - column.ordinary_bins; };
  const double weight = std::transform_reduce(column.totals.begin(), column.totals.end(), 0.0,
                                              std::plus(), [](auto& bin) { return bin.weight; });
  for (size_t bin = 0; bin < places.size(); ++bin) {
    Place& place = places[bin];
    if (bin < column.ordinary_bins) {
      const int rank = shape.ranks.empty() ? static_cast<int>(bin) : shape.ranks[bin];
      const auto ramp = std::ranges::lower_bound(shape.ramps, rank, {}, &Ramp::to);
      place.level = ramp - shape.ramps.begin();
      ++bin_counts[place.level];
      if (ramp != shape.ramps.end() && rank > ramp->from) {
        const auto half = [&](int edge) { return column.edges[edge] / 2; };
        const double span = half(ramp->to) - half(ramp->from);
        place.start = (half(rank - 1) - half(ramp->from)) / span;
        place.slope = (half(rank) - half(rank - 1)) / span;
      }
    } else {
      place.level = extra_level(bin);
    }
    const Column::Total& total = column.totals[bin];
    const double beyond = place.start * total.weight + place.slope * total.weight_ways;
    shares[place.level] += (total.weight - beyond) / weight;
    if (place.slope > 0) shares[place.level + 1] += beyond / weight;
  }
  for (const Own& own : shape.owns) own_levels.push_back(extra_level(own.bin));
}

std::vector<double> Layout::Points(std::span<const double> heights) const {
  std::vector<double> points(shares.size());
  double sum = 0;
  double share = shares[0];
  for (size_t level = 1; level < ordinary_levels; ++level) {
    points[level] = points[level - 1] + heights[level - 1];
    sum += shares[level] * points[level];
    share += shares[level];
  }
  for (size_t level = 0; level < ordinary_levels && share > 0; ++level)
    points[level] -= sum / share;
  double mean = 0;
  for (size_t own = 0; own < own_levels.size(); ++own) {
    points[own_levels[own]] = heights[ordinary_levels - 1 + own];
    mean += shares[own_levels[own]] * points[own_levels[own]];
  }
  for (double& value : points) value -= mean;
  return points;
}

double Layout::LabelProducts(std::span<const double> points, std::span<const double> others) const {
  double count = 0;
  double sum = 0;
  double other_sum = 0;
  double products = 0;
  for (size_t level = 0; level < ordinary_levels; ++level) {
    count += bin_counts[level];
    sum += bin_counts[level] * points[level];
    other_sum += bin_counts[level] * others[level];
    products += bin_counts[level] * points[level] * others[level];
  }
  return products - sum * other_sum / count;
}

ShapeValues::ShapeValues(const Column& column, const Shape& shape) : column_(&column) {
  const Layout layout(column, shape);
  const std::vector<double> points = layout.Points(shape.Heights());
  lines_.reserve(layout.places.size());
  for (const auto [level, start, slope] : layout.places) {
    const double rise = slope > 0 ? points[level + 1] - points[level] : 0;
    lines_.push_back({points[level] + start * rise, slope * rise});
  }
}

}  // namespace nsnt::card_fit
