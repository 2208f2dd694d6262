#include "core/network/encoding.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/network/flat_network.h"
#include "core/network/reference.h"

namespace nsnt {
namespace {

int AddInput(Encoding& encoding, const Input& input) {
  encoding.front.inputs.push_back(input);
  return static_cast<int>(encoding.front.inputs.size()) - 1;
}

// An encoding with the scales and the indicators, but no value signals yet.
Encoding Indicators(const Schema& schema, const std::function<Scale(const Feature&)>& scale_of) {
  Encoding encoding;
  for (int index = 0; index < schema.FeatureCount(); ++index) {
    const Feature& feature = schema.features[index];
    encoding.front.scales.push_back(feature.IsCategorical() ? Scale{} : scale_of(feature));
    Encoding::Signals& signals = encoding.features.emplace_back();
    if (feature.IsCategorical()) signals.first_category = encoding.SignalCount();
    for (int category = 0; category < std::ssize(feature.categories); ++category) {
      AddInput(encoding, {.kind = Input::Kind::kCategory, .feature = index, .category = category});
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

Encoding CurveEncoding(const Dataset& data, RowSpan rows, int pieces) {
  const Schema& schema = data.schema;
  Encoding encoding = Indicators(schema, [](const Feature& feature) {
    return Scale{.center = feature.typical, .scale = feature.spread};
  });
  Layer curves;
  for (int index = 0; index < schema.FeatureCount(); ++index) {
    if (schema.features[index].IsCategorical()) continue;
    const auto sample = SortedSample(data.table.columns[index], rows, encoding.front.scales[index]);
    curves.units.push_back(AddCurve(encoding, index, schema.features[index], sample, pieces));
  }
  int signal = encoding.SignalCount();
  for (int index = 0; index < schema.FeatureCount(); ++index) {
    if (!schema.features[index].IsCategorical()) encoding.features[index].value = signal++;
  }
  encoding.front.layers.push_back(std::move(curves));
  return encoding;
}

}  // namespace nsnt
