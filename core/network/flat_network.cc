#include "core/network/flat_network.h"

namespace nsnt {

FlatNetwork::FlatNetwork(const NetworkSpec& spec) : starts{0}, feature_count(spec.scales.size()) {
  size_t one = spec.inputs.size();
  for (const Layer& layer : spec.layers) one += layer.units.size();

  for (const Input& input : spec.inputs) {
    const bool category = input.kind == Input::Kind::kCategory;
    inputs.push_back({.kind = input.kind,
                      .cell = static_cast<uint32_t>(one + 1 + input.feature),
                      .low = static_cast<float>(category ? input.category : input.low),
                      .slope = static_cast<float>(1 / (input.high - input.low))});
  }
  for (const Layer& layer : spec.layers) {
    layers.push_back({.first_unit = static_cast<uint32_t>(UnitCount()),
                      .end_unit = static_cast<uint32_t>(UnitCount() + layer.units.size()),
                      .tanh = layer.activation == Layer::Activation::kTanh,
                      .contrast = static_cast<float>(layer.contrast),
                      .offset = static_cast<float>(layer.offset)});
    for (const Unit& unit : layer.units) {
      for (const Connection& connection : unit.connections) {
        sources.push_back(connection.source);
        parameters.push_back(static_cast<float>(connection.weight));
      }
      sources.push_back(one);
      parameters.push_back(static_cast<float>(unit.bias));
      owners.resize(sources.size(), UnitCount());
      starts.push_back(sources.size());
    }
  }
  parameters.resize((parameters.size() / kParameterPadding + 1) * kParameterPadding);
  sources.resize(parameters.size(), one);
  owners.resize(parameters.size(), owners.back());
}

NetworkSpec FlatNetwork::WithParameters(NetworkSpec spec, const std::vector<float>& weights) {
  auto next = weights.begin();
  for (Layer& layer : spec.layers) {
    for (Unit& unit : layer.units) {
      for (Connection& connection : unit.connections) connection.weight = *next++;
      unit.bias = *next++;
    }
  }
  return spec;
}

}  // namespace nsnt
