#include "core/card/finish.h"

#include <algorithm>
#include <cmath>

#include "core/base/decimal.h"
#include "core/tree/summary.h"

namespace nsnt::card_fit {
namespace {

// Rounding to one grid keeps the order of the points, and so every trend.
double OnGrid(double value, double step) {
  constexpr int kExactDigits = 14;
  return RoundToDigits(std::round(value / step) * step, kExactDigits) + 0.0;
}

// A power of ten that is small beside both the scores' spread and the noise that is left.
double PointStep(const Draft& draft, double scale) {
  Moments spread;
  for (const std::vector<double>& scores : draft.scores) {
    for (const double score : scores) spread.Merge({1, score});
  }
  const double deviation = std::sqrt(spread.squares / spread.weight);
  const double noise = draft.pricing.linear ? std::sqrt(draft.pricing.noise) : 1;
  const double step =
      draft.pricing.linear && deviation > 0 ? std::min(deviation / 100, noise / 30) : noise / 100;
  return std::pow(10, std::floor(std::log10(std::max(scale * step, 1e-300))));
}

template <typename Round>
Curve CurveOf(const Column& column, const Feature& feature, const Shape& shape, Round round) {
  const ShapeValues values(column, shape);
  const auto points = [&](size_t bin) { return round(values.Start(bin)); };
  Curve curve{.missing_points = points(column.GapBin())};
  if (!column.IsNumber()) {
    for (const uint32_t bin : column.category_bins) curve.category_points.push_back(points(bin));
    curve.unseen_points = points(column.RareBin());
    return curve;
  }
  for (size_t code = 0; code < column.plan.codes.size(); ++code)
    curve.codes.push_back({column.plan.codes[code], points(column.GapBin() + 1 + code)});
  std::vector<int> edges;
  for (const Ramp& ramp : shape.ramps) edges.insert(edges.end(), {ramp.from, ramp.to});
  for (int edge = 0; edge < std::ssize(column.edges) && column.IsFixed(); ++edge)
    edges.push_back(edge);
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  for (const int edge : edges) {
    if (column.form == Column::Form::kSteps)
      curve.knots.push_back({column.edges[edge], points(edge)});
    curve.knots.push_back({column.edges[edge], points(edge + 1)});
  }
  if (edges.empty()) curve.knots = {{feature.typical, points(0)}};
  return curve;
}

}  // namespace

FittedCard Finish(const Draft& draft, Scale scale) {
  constexpr double kWeightStep = 0.01;
  const double step = PointStep(draft, scale.scale);
  const auto round = [&](double points) { return OnGrid(scale.scale * points, step); };
  FittedCard fitted{.tree = draft.tree};
  fitted.card.weights.resize(draft.rules.size());
  for (const Column& column : draft.rows->columns) {
    if (!draft.HasCurve(column.feature)) continue;
    Scorecard::Item& item = fitted.card.items.emplace_back(Scorecard::Item{column.feature});
    const Feature& feature = draft.rows->data.schema.features[column.feature];
    for (const std::vector<Shape>& shapes : draft.shapes)
      item.curves.push_back(CurveOf(column, feature, shapes[column.feature], round));
    for (size_t rule = 0; rule < draft.rules.size(); ++rule) {
      fitted.card.weights[rule].push_back(
          OnGrid(draft.rules[rule].WeightOf(column.feature), kWeightStep));
    }
  }
  for (size_t rule = 0; rule < draft.rules.size(); ++rule) {
    std::vector<Formula>& scores = fitted.tree.leaves[rule].scores;
    scores.clear();
    for (const double points : draft.rules[rule].points)
      scores.push_back(
          {.intercept = ShortDecimalNear(scale.center + scale.scale * points, step / 2)});
  }
  return fitted;
}

}  // namespace nsnt::card_fit
