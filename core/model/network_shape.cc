// The shape in which a network gives the scores.
#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "core/base/status_macros.h"
#include "core/model/network_contributions.h"
#include "core/model/require.h"
#include "core/model/shape.h"
#include "core/network/flat_network.h"
#include "core/network/network.h"

namespace nsnt {
namespace {

// A little under the greatest float32.
constexpr double kMaxSignal = 1e38;
// A network holds a category's index in a float32, which is exact up to here.
constexpr size_t kMaxLookupValues = size_t{1} << 24;

// The kernels use the scaled cell as the index, so the scale must leave it as it is.
bool IsSoundLookup(const Input& input, const Feature& feature, Scale scale) {
  return feature.IsCategorical() && input.values.size() == feature.categories.size() &&
         input.values.size() <= kMaxLookupValues && scale.center == 0 && scale.scale == 1 &&
         std::ranges::all_of(input.values, [](float value) { return std::isfinite(value); });
}

bool IsSound(const Input& input, const Schema& schema, std::span<const Scale> scales) {
  if (!(std::abs(input.low) + std::abs(input.high) < kMaxSignal)) return false;
  if (!IsFeature(schema, input.feature)) return false;
  if (input.kind != Input::Kind::kLookup && !input.values.empty()) return false;
  switch (input.kind) {
    case Input::Kind::kValue:
      return IsNumber(schema, input.feature);
    case Input::Kind::kRamp:
      return IsNumber(schema, input.feature) && std::abs(input.high - input.low) > 1 / kMaxSignal;
    case Input::Kind::kCategory:
      return IsCategory(schema, input.feature, input.category);
    case Input::Kind::kMissing:
      return true;
    case Input::Kind::kLookup:
      return IsSoundLookup(input, schema.features[input.feature], scales[input.feature]);
  }
  return false;
}

// The greatest magnitude of the input's signal.
double Reach(const Input& input) {
  double reach = input.kind == Input::Kind::kValue ? kCellLimit : 1;
  for (const double value : input.values) reach = std::max(reach, std::abs(value));
  return reach;
}

// The greatest magnitude that the unit's sum can reach, given that of each signal before its layer.
double Reach(const Unit& unit, std::span<const double> signals) {
  double reach = std::abs(unit.bias);
  for (const auto& [source, weight] : unit.connections) {
    if (!IsIndex(source, signals.size())) return kMaxSignal;
    reach += std::abs(weight) * std::max(1.0, signals[source]);
  }
  return reach;
}

// What a rise in a signal may do to the network's output.
struct Influence {
  bool raises = false;
  bool lowers = false;
};

std::optional<int> InNetwork(const NetworkSpec& spec, const Trends& trends) {
  size_t signal = spec.inputs.size();
  for (const Layer& layer : spec.layers) signal += layer.units.size();
  std::vector<Influence> influences(signal);
  influences.back().raises = true;
  for (auto layer = spec.layers.rbegin(); layer != spec.layers.rend(); ++layer) {
    for (auto unit = layer->units.rbegin(); unit != layer->units.rend(); ++unit) {
      Influence own = influences[--signal];
      // The kernels approximate tanh, and the approximation is not promised to be monotone.
      if (layer->activation != Layer::Activation::kLinear) {
        own.raises = own.lowers = own.raises || own.lowers;
      }
      for (const auto& [source, weight] : unit->connections) {
        influences[source].raises |= (weight > 0 && own.raises) || (weight < 0 && own.lowers);
        influences[source].lowers |= (weight > 0 && own.lowers) || (weight < 0 && own.raises);
      }
    }
  }
  for (size_t index = 0; index < spec.inputs.size(); ++index) {
    const Input& input = spec.inputs[index];
    const bool is_flag = input.feature >= std::ssize(trends.of_feature);
    if (input.kind == Input::Kind::kMissing || is_flag) continue;
    const bool downward = input.kind == Input::Kind::kRamp && input.high < input.low;
    const double way = trends.Sign(input.feature) * (downward ? -1 : 1);
    if ((way > 0 && influences[index].lowers) || (way < 0 && influences[index].raises)) {
      return input.feature;
    }
  }
  return std::nullopt;
}

class TreeWithNetwork : public Shape {
 public:
  explicit TreeWithNetwork(NetworkSpec spec) : network_(std::move(spec)) {}

  const char* Name() const override { return "network"; }
  bool IsExact() const override { return false; }

  LeafAnswers Evaluate(const Tree& tree, const Table& table, RowSpan rows) const override {
    return {.leaves = FindLeaves(tree, table, rows), .scores = Scores(tree, table, rows)};
  }

  ScoreMatrix Scores(const Tree& /*tree*/, const Table& table, RowSpan rows) const override {
    return network_.Scores(table, rows);
  }

  std::unique_ptr<const Attributor> MakeAttributor(const Model& model,
                                                   std::span<const Path> paths) const override {
    return MakeNetworkAttributor(model, network_, paths);
  }

  absl::Status Check(const Predictor& predictor, const Schema& schema) const override {
    const NetworkSpec& spec = network_.Spec();
    NSNT_RETURN_IF_ERROR(CheckNetwork(spec, schema));
    return Require(predictor.objective.link != Link::kShares && schema.treatment.empty() &&
                       std::ssize(spec.layers.back().units) == predictor.objective.ScoreCount(),
                   "the network's outputs do not suit the target");
  }

  std::optional<int> UnprovedTrend(const Predictor& /*predictor*/,
                                   const Trends& trends) const override {
    return InNetwork(network_.Spec(), trends);
  }

  int64_t ParameterCount(const Tree& /*tree*/) const override {
    return network_.Spec().ParameterCount();
  }

  Predictor Shifted(const Predictor& predictor, double shift) const override {
    NetworkSpec spec = network_.Spec();
    spec.output.center += shift;
    Predictor shifted = predictor;
    shifted.shape = NetworkShape(std::move(spec));
    return shifted;
  }

 private:
  Parts OwnParts() const override { return &network_.Spec(); }

  Network network_;
};

}  // namespace

std::shared_ptr<const Shape> NetworkShape(NetworkSpec spec) {
  return std::make_shared<TreeWithNetwork>(std::move(spec));
}

absl::Status CheckNetwork(const NetworkSpec& spec, const Schema& schema) {
  const Schema recoded = spec.recoding.Apply(schema);
  const auto is_scale = [](Scale s) { return Finite({s.center, s.scale}) && s.scale > 0; };
  NSNT_RETURN_IF_ERROR(
      Require(spec.scales.size() == recoded.features.size() &&
                  std::ranges::all_of(spec.scales, is_scale) && is_scale(spec.output) &&
                  Finite({std::abs(spec.output.center) + spec.output.scale * kMaxSignal}),
              "the network's scales are invalid"));
  NSNT_RETURN_IF_ERROR(Require(!spec.layers.empty() && !spec.layers.back().units.empty() &&
                                   spec.layers.back().activation == Layer::Activation::kLinear,
                               "the network does not end in a linear layer"));
  std::vector<double> reaches;  // Bounding every signal rules out overflow, and so NaN.
  for (const Input& input : spec.inputs) {
    NSNT_RETURN_IF_ERROR(
        Require(IsSound(input, recoded, spec.scales), "a network input is invalid"));
    reaches.push_back(Reach(input));
  }
  for (const Layer& layer : spec.layers) {
    const size_t before = reaches.size();
    for (const Unit& unit : layer.units) {
      const double reach = Reach(unit, std::span(reaches).first(before));
      NSNT_RETURN_IF_ERROR(Require(
          (1 + reach) * (1 + std::abs(layer.contrast)) + std::abs(layer.offset) < kMaxSignal,
          "a network unit reads no signal or could overflow"));
      const bool bounded = layer.activation != Layer::Activation::kLinear;
      reaches.push_back(bounded ? 1 + std::abs(layer.offset) : reach);
    }
  }
  return absl::OkStatus();
}

}  // namespace nsnt
