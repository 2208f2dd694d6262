#include "core/card/fit_shape.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace nsnt::card_fit {
namespace {

// Labels' effects as draws from one normal distribution.
struct RandomEffects {
  double prior = 0;  // The noise over their variance.
  double mean = 0;
  double gain = 0;     // The deviance that the shrunk effects save, less their prior's penalty.
  double freedom = 0;  // What the marginal likelihood charges for their degrees of freedom.
};

RandomEffects ShrinkLabels(std::span<const Sums> labels, const Sums& all, double prior,
                           double noise) {
  RandomEffects effects{.prior = prior};
  double weight = 0;
  double pull = 0;
  for (const Sums& label : labels) {
    const double kept = prior / (label.curvature + prior);
    weight += kept * label.curvature;
    pull += kept * label.pull;
    effects.gain += label.pull * label.pull / (label.curvature + prior);
    effects.freedom -= noise * std::log(kept);
  }
  effects.mean = pull / weight;
  effects.gain += pull * effects.mean - all.pull * all.pull / all.curvature;
  effects.freedom += noise * std::log(weight / all.curvature);
  return effects;
}

// The effects whose variance has the greatest marginal likelihood. Their prior is 0 for none.
RandomEffects LikeliestEffects(std::span<const Sums> labels, const Sums& all,
                               const Pricing& pricing) {
  // Each label counts by at most the mean label's weight, so the noise of the small ones shows.
  const double most = all.curvature / static_cast<double>(labels.size());
  Sums capped;
  for (const Sums& label : labels) capped.Add(label, most / std::max(most, label.curvature));
  const double noise =
      std::max(pricing.noise / 2, pricing.clustering * capped.squares / capped.curvature);
  RandomEffects best;
  const double least = std::max(pricing.StepPrior(), 1e-9 * all.curvature);
  for (int halvings = 0; std::ldexp(all.curvature, -halvings) > least; ++halvings) {
    const RandomEffects effects =
        ShrinkLabels(labels, all, std::ldexp(all.curvature, -halvings), noise);
    if (effects.gain - effects.freedom > best.gain - best.freedom) best = effects;
  }
  return best;
}

// Sorts the labels by their shrunk effects, and cuts that order into groups. Returns their gain.
double GroupLabels(std::span<const Sums> labels, const Sums& all, const Pricing& pricing,
                   Shape& shape) {
  constexpr int kRanks = 64;  // Equal slices of the effects' range, which bound the search.
  const RandomEffects effects = LikeliestEffects(labels, all, pricing);
  if (effects.prior == 0) return 0;
  std::vector<Sums> shrunk(labels.begin(), labels.end());
  for (Sums& label : shrunk) {
    label.Add({.curvature = effects.prior,
               .pull = effects.prior * effects.mean,
               .squares = effects.prior * pricing.noise / pricing.clustering});
  }
  const auto effect = [](const Sums& label) { return label.pull / label.curvature; };
  const auto [low, high] = std::ranges::minmax(shrunk, {}, effect);
  const double range = effect(high) - effect(low);
  if (!(range > 0)) return 0;
  std::vector<Sums> slices(kRanks);
  double held_back = 0;
  for (const Sums& label : shrunk) {
    held_back += effects.prior * std::pow(effect(label) - effects.mean, 2);
    const auto rank = static_cast<uint8_t>((effect(label) - effect(low)) / range * (kRanks - 1));
    shape.ranks.push_back(rank);
    slices[rank].Add(label);
  }
  RampFit fit = FitRamps({.bins = slices, .trend = Trend::kRising}, {}, pricing);
  shape.ramps = std::move(fit.ramps);
  shape.label_prior = effects.prior;
  shape.label_shrinkage = held_back * held_back / (effects.gain - held_back) / pricing.unit;
  // Groups keep only part of what the labels' own effects fit, and so of their freedom.
  shape.label_price = pricing.recipe->freedom_share * effects.freedom * fit.gain / effects.gain;
  return fit.gain;
}

}  // namespace

ShapeFit FitShape(const Column& column, std::span<const Sums> bins, const Shape& present,
                  const Pricing& pricing) {
  const std::span<const Sums> ordinary = bins.first(column.ordinary_bins);
  Sums rest;
  for (const Sums& bin : ordinary) rest.Add(bin);
  if (!(rest.curvature > 0) || !rest.Supports(pricing)) return {};

  Shape shape;
  double gain = 0;
  if (column.form == Column::Form::kLabels) {
    gain = GroupLabels(ordinary, rest, pricing, shape);
  } else {
    RampProblem problem{.bins = ordinary,
                        .digits = column.digits,
                        .trend = column.plan.trend,
                        .fixed = column.IsFixed()};
    if (column.form == Column::Form::kSlopes) problem.edges = column.edges;
    RampFit fit = FitRamps(problem, present.ramps, pricing);
    shape.ramps = std::move(fit.ramps);
    gain = fit.gain;
  }

  // An extra bin is compared with the ordinary rows' mean, once their curve is taken out.
  const ShapeValues values(column, shape);
  for (size_t bin = 0; bin < ordinary.size(); ++bin) {
    rest.pull -=
        values.Start(bin) * bins[bin].curvature + values.Rise(bin) * bins[bin].curvature_ways;
  }
  for (size_t bin = ordinary.size(); bin < bins.size(); ++bin) {
    const Sums& extra = bins[bin];
    if (!extra.Supports(pricing) || !(extra.curvature > 0)) continue;
    const double precision = 1 / (1 / extra.curvature + 1 / rest.curvature);
    const double pull = precision * (extra.pull / extra.curvature - rest.pull / rest.curvature);
    const bool is_code = column.IsNumber() && bin > column.GapBin();
    const Own own{.bin = bin,
                  .height = pull / (precision + pricing.StepPrior()),
                  .price = (is_code ? pricing.recipe->code_price : pricing.recipe->own_price) *
                           pricing.Surcharge(extra.squares, extra.curvature)};
    const double saved = pull * own.height / pricing.unit;
    if (saved <= own.price) continue;
    shape.owns.push_back(own);
    gain += saved;
  }
  const double profit = gain - shape.Price(column, pricing);
  if (profit <= 0 && !column.IsFixed()) return {};
  return {std::move(shape), profit};
}

}  // namespace nsnt::card_fit
