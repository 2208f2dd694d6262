#include "core/network/encoding.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/base/random.h"
#include "core/network/flat_network.h"
#include "core/network/reference.h"

namespace nsnt {
namespace {

int AddInput(Encoding& encoding, const Input& input) {
  encoding.front.inputs.push_back(input);
  return static_cast<int>(encoding.front.inputs.size()) - 1;
}

// An encoding with the scales and the indicators, but no value signals yet.
Encoding Indicators(const Schema& schema, const std::function<Scale(const Feature&)>& scale_of,
                    const KnownEffects& effects = {}) {
  Encoding encoding;
  for (int index = 0; index < schema.FeatureCount(); ++index) {
    const Feature& feature = schema.features[index];
    encoding.front.scales.push_back(feature.IsCategorical() ? Scale{} : scale_of(feature));
    Encoding::Signals& signals = encoding.features.emplace_back();
    if (feature.IsCategorical() && (effects.curves.empty() || effects.curves[index].empty())) {
      signals.first_category = encoding.SignalCount();
      for (int category = 0; category < std::ssize(feature.categories); ++category) {
        AddInput(encoding,
                 {.kind = Input::Kind::kCategory, .feature = index, .category = category});
      }
    }
    if (feature.missing_rows > 0) {
      signals.missing = AddInput(encoding, {.kind = Input::Kind::kMissing, .feature = index});
    }
  }
  return encoding;
}

Encoding LinearEncoding(const Schema& schema,
                        const std::function<Scale(const Feature&)>& scale_of) {
  Encoding encoding = Indicators(schema, scale_of);
  for (int index = 0; index < schema.FeatureCount(); ++index) {
    if (schema.features[index].IsCategorical()) continue;
    encoding.features[index].value = AddInput(encoding, {.feature = index});
  }
  return encoding;
}

double Squash(double z) { return 2 * std::asinh(z / 2); }

// The standardised cells of an even sample of `rows`, sorted, with the centre among them.
std::vector<double> SortedSample(const std::vector<double>& column, RowSpan rows, Scale scale) {
  constexpr size_t kSampleRows = 4096;
  std::vector<double> sample = {0};
  for (size_t i = 0; i < rows.size(); i += rows.size() / kSampleRows + 1) {
    if (!IsMissing(column[rows[i]])) sample.push_back(Standardize(column[rows[i]], scale));
  }
  std::ranges::sort(sample);
  return sample;
}

// The ends of a curve's ramps on one side of the centre, outward, as distances from it. `stops` are
// the quantiles on that side, outward too. More are put in where the squash bends, and the last
// lies beyond the data, so that the curve goes on a little way before it turns flat.
std::vector<double> Knots(std::vector<double> stops, double extreme) {
  constexpr double kNarrowest = 1e-3;
  if (extreme < kNarrowest) return {};
  std::erase_if(stops, [&](double stop) { return stop >= extreme; });
  stops.push_back(2 * extreme);
  std::vector<double> knots;
  double last = 0;
  for (const double stop : stops) {
    while (stop > 3 * last + 3) knots.push_back(last = 2 * last + 1.5);
    if (stop - last >= kNarrowest * std::max(1.0, last)) knots.push_back(last = stop);
  }
  return knots;
}

// Ramps run outward from the centre, so that each weight moves only the tail beyond it.
Unit AddCurve(Encoding& encoding, int index, const Feature& feature,
              const std::vector<double>& sample, int pieces) {
  const Scale scale = encoding.front.scales[index];
  Unit curve;
  for (const double side : {-1.0, 1.0}) {
    std::vector<double> stops;
    for (int i = 1; i < pieces; ++i) stops.push_back(side * sample[sample.size() * i / pieces]);
    std::ranges::sort(stops);
    const double extreme = side * Standardize(side < 0 ? feature.min : feature.max, scale);
    double low = 0;
    for (const double knot : Knots(std::move(stops), extreme)) {
      const double high = static_cast<float>(side * knot);
      const Input ramp{.kind = Input::Kind::kRamp, .feature = index, .low = low, .high = high};
      curve.connections.push_back({AddInput(encoding, ramp), Squash(high) - Squash(low)});
      low = high;
    }
  }
  return curve;
}

// Effects are mostly well under one standard unit, where split units would be slow to use them.
constexpr double kEffectGain = 2;
constexpr double kNarrowestEffectRamp = 1e-6;

// `factor` times `effect`, less its value at the centre, as ramps that run outward from there.
Unit AddEffectCurve(Encoding& encoding, int index, const Curve& effect, double factor) {
  const Scale scale = encoding.front.scales[index];
  Unit curve;
  for (const bool upward : {false, true}) {
    double low = 0;
    double reached = effect.At(scale.center);
    for (size_t i = 0; i < effect.knots.size(); ++i) {
      const Curve::Knot& knot = effect.knots[upward ? i : effect.knots.size() - 1 - i];
      const double high = Standardize(knot.at, scale);
      if ((upward ? high - low : low - high) < kNarrowestEffectRamp) continue;
      const Input ramp{.kind = Input::Kind::kRamp, .feature = index, .low = low, .high = high};
      curve.connections.push_back({AddInput(encoding, ramp), factor * (knot.points - reached)});
      low = high;
      reached = knot.points;
    }
  }
  return curve;
}

// A unit that passes a lookup on, so that training learns how its values should move.
Unit AddLookup(Encoding& encoding, int index, std::span<const Curve> effects, size_t place) {
  constexpr double kRandomSpread = 0.1;
  Random random = Random(index).Fork(place);
  Input lookup{.kind = Input::Kind::kLookup, .feature = index};
  for (size_t category = 0; category < effects.front().category_points.size(); ++category) {
    lookup.values.push_back(static_cast<float>(
        place < effects.size() ? kEffectGain * effects[place].category_points[category]
                               : kRandomSpread * random.Normal()));
  }
  return {.connections = {{AddInput(encoding, lookup), 1}}};
}

}  // namespace

int Encoding::SignalCount() const {
  return static_cast<int>(front.inputs.size() +
                          (front.layers.empty() ? 0 : front.layers[0].units.size()));
}

double Encoding::Value(int feature, double cell) const {
  const double z = (cell - front.scales[feature].center) / front.scales[feature].scale;
  if (front.layers.empty()) return z;
  double value = 0;
  const Unit& curve = front.layers[0].units[features[feature].value - front.inputs.size()];
  for (const auto& [source, weight] : curve.connections) {
    value += weight * Ramp(front.inputs[source], z);
  }
  return value;
}

Encoding PlainEncoding(const Schema& schema) {
  return LinearEncoding(schema, [](const Feature&) { return Scale{}; });
}

Encoding UnitRangeEncoding(const Schema& schema) {
  return LinearEncoding(schema, [](const Feature& feature) {
    const double range = feature.max - feature.min;
    return Scale{.center = feature.min, .scale = std::isnormal(range) ? range : feature.spread};
  });
}

const std::vector<float>& Encoding::CategoryValues(int feature) const {
  const Unit& unit = front.layers[0].units[features[feature].effects.front() - front.inputs.size()];
  return front.inputs[unit.connections.front().source].values;
}

Encoding CurveEncoding(const TrainingSet& set, int pieces, const KnownEffects& effects) {
  const Schema& schema = set.data.schema;
  const auto robust = [](const Feature& feature) {
    return Scale{.center = feature.typical, .scale = feature.spread};
  };
  Encoding encoding = Indicators(schema, robust, effects);
  Layer curves;
  const auto add = [&](Unit unit) {
    curves.units.push_back(std::move(unit));
    return static_cast<int>(curves.units.size()) - 1;
  };
  for (int index = 0; index < schema.FeatureCount(); ++index) {
    const Feature& feature = schema.features[index];
    Encoding::Signals& signals = encoding.features[index];
    if (!feature.IsCategorical()) {
      const auto sample =
          SortedSample(set.data.table.columns[index], set.rows, encoding.front.scales[index]);
      signals.value = add(AddCurve(encoding, index, feature, sample, pieces));
    }
    if (effects.curves.empty() || effects.curves[index].empty()) continue;
    const std::vector<Curve>& known = effects.curves[index];
    const double factor = set.trends[index] == Trend::kFalling ? -kEffectGain : kEffectGain;
    if (set.objective.ScoreCount() == 1) signals.score_per_effect = 1 / factor;
    if (!feature.IsCategorical())
      signals.effects.push_back(add(AddEffectCurve(encoding, index, known.front(), factor)));
    for (size_t place = 0; feature.IsCategorical() && place < effects.category_width; ++place) {
      signals.effects.push_back(add(AddLookup(encoding, index, known, place)));
    }
  }
  const int first_curve = encoding.SignalCount();  // Known only now that all inputs are.
  for (Encoding::Signals& signals : encoding.features) {
    if (signals.value != Encoding::kNone) signals.value += first_curve;
    for (int& effect : signals.effects) effect += first_curve;
  }
  encoding.front.layers.push_back(std::move(curves));
  return encoding;
}

}  // namespace nsnt
