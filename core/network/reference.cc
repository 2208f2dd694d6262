#include "core/network/reference.h"

#include <algorithm>
#include <cmath>

namespace nsnt {
namespace {

double Encode(const Input& input, double cell, const Scale& scale) {
  const double z = IsMissing(cell) ? 0 : (cell - scale.center) / scale.scale;
  switch (input.kind) {
    case Input::Kind::kValue:
      return z;
    case Input::Kind::kRamp:
      return Ramp(input, z);
    case Input::Kind::kCategory:
      return cell == input.category ? 1 : 0;
    case Input::Kind::kMissing:
      return IsMissing(cell) ? 1 : 0;
    case Input::Kind::kLookup:
      return cell >= 0 ? input.values[static_cast<size_t>(cell)] : 0;
  }
  std::abort();
}

double Activate(const Layer& layer, double sum) {
  if (layer.activation == Layer::Activation::kLinear) return sum;
  if (layer.activation == Layer::Activation::kStep) return (sum >= 0 ? 1 : -1) + layer.offset;
  return std::tanh(layer.contrast * sum) + layer.offset;
}

}  // namespace

double Ramp(const Input& input, double z) {
  return std::clamp((z - input.low) / (input.high - input.low), 0.0, 1.0);
}

std::vector<double> ReferenceScores(const NetworkSpec& spec, Table::RowView row) {
  std::vector<double> signals;
  signals.reserve(spec.inputs.size());
  for (const Input& input : spec.inputs) {
    signals.push_back(Encode(input, row[input.feature], spec.scales[input.feature]));
  }
  for (const Layer& layer : spec.layers) {
    for (const Unit& unit : layer.units) {
      double sum = 0;
      for (const auto& [source, weight] : unit.connections) sum += weight * signals[source];
      signals.push_back(Activate(layer, sum + unit.bias));
    }
  }
  std::vector<double> scores(signals.end() - std::ssize(spec.layers.back().units), signals.end());
  for (double& score : scores) score = spec.output.center + spec.output.scale * score;
  return scores;
}

}  // namespace nsnt
