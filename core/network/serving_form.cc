#include "core/network/serving_form.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <optional>
#include <span>
#include <utility>

namespace nsnt {
namespace {

using Piece = ServingForm::Piece;

float ToFloat(double value) {
  return static_cast<float>(std::clamp<double>(value, -FLT_MAX, FLT_MAX));
}

// The ramps of `unit` that run in the direction of `sign`, as pieces. Unset where they overlap.
std::optional<std::vector<Piece>> ArmOf(const Unit& unit, const NetworkSpec& spec, double sign) {
  std::vector<Piece> arm;
  for (const auto& [source, weight] : unit.connections) {
    const Input& ramp = spec.inputs[source];
    if ((ramp.high > ramp.low) != (sign > 0)) continue;
    const float start = ToFloat(sign * ramp.low);
    const float end = std::max(ToFloat(sign * ramp.high), std::nextafter(start, HUGE_VALF));
    if (!arm.empty() && start < arm.back().end) return std::nullopt;
    if (arm.empty() || start > arm.back().end) arm.push_back({.end = start, .slope = 0});
    arm.push_back({.end = end, .slope = ToFloat(weight / (static_cast<double>(end) - start))});
  }
  return arm;
}

bool IsCurve(const Unit& unit, const Layer& layer, const NetworkSpec& spec) {
  const auto is_ramp_of_one_feature = [&](const Connection& connection) {
    return connection.source < std::ssize(spec.inputs) &&
           spec.inputs[connection.source].kind == Input::Kind::kRamp &&
           spec.inputs[connection.source].feature ==
               spec.inputs[unit.connections[0].source].feature;
  };
  return layer.activation == Layer::Activation::kLinear && !unit.connections.empty() &&
         std::ranges::all_of(unit.connections, is_ramp_of_one_feature) && ArmOf(unit, spec, -1) &&
         ArmOf(unit, spec, 1);
}

class Builder {
 public:
  Builder(const NetworkSpec& spec, ServingForm& form)
      : spec_(spec), form_(form), cell_of_feature_(spec.scales.size()) {
    signals_.resize(spec.inputs.size());
    for (const Layer& layer : spec.layers) {
      for (const Unit& unit : layer.units) {
        signals_.push_back({.unit = &unit, .layer = &layer, .curve = IsCurve(unit, layer, spec)});
      }
    }
  }

  void Build() {
    const auto outputs = std::span(signals_).last(spec_.layers.back().units.size());
    for (Signal& output : outputs) output.needed = true;
    MarkNeeded();
    AddInputs();
    for (Signal& signal : signals_) {
      if (signal.needed && signal.curve) signal.number = AddCurve(*signal.unit);
    }
    auto next = signals_.begin() + std::ssize(spec_.inputs);
    for (const Layer& layer : spec_.layers) {
      AddLayer({next, layer.units.size()});
      next += std::ssize(layer.units);
    }
    for (const Signal& output : outputs) form_.outputs.push_back(output.number);
  }

 private:
  // One of the spec's signals.
  struct Signal {
    const Unit* unit = nullptr;  // Null for an input.
    const Layer* layer = nullptr;
    bool curve = false;
    bool needed = false;
    uint32_t number = 0;  // In the serving form.
  };

  // Works back from the outputs, and adds the cells that it arrives at.
  void MarkNeeded() {
    for (size_t index = signals_.size(); index-- > 0;) {
      const Signal& signal = signals_[index];
      if (!signal.needed) continue;
      if (signal.unit == nullptr || signal.curve) {
        AddCell(spec_.inputs[signal.curve ? signal.unit->connections[0].source : index].feature);
        continue;
      }
      for (const Connection& link : signal.unit->connections) signals_[link.source].needed = true;
    }
  }

  void AddCell(int feature) {
    if (cell_of_feature_[feature]) return;
    const Scale scale = spec_.scales[feature];
    ServingForm::Cell cell{feature, scale.center, std::min(1 / scale.scale, DBL_MAX)};
    const std::vector<Recoding::Flag>& flags = spec_.recoding.Flags();
    if (const auto flag = feature + std::ssize(flags) - std::ssize(spec_.scales); flag >= 0) {
      cell.feature = flags[flag].feature;
      cell.flagged_code = flags[flag].code;
    }
    for (const Recoding::Change& change : spec_.recoding.Changes()) {
      if (change.feature == feature) cell.change = change;
    }
    form_.cells.push_back(std::move(cell));
    cell_of_feature_[feature] = form_.signal_count++;
  }

  // A ramp that a group reads becomes a curve of its own.
  void AddInputs() {
    for (const bool ramps : {false, true}) {
      for (int index = 0; index < std::ssize(spec_.inputs); ++index) {
        const Input& input = spec_.inputs[index];
        if (!signals_[index].needed || (input.kind == Input::Kind::kRamp) != ramps) continue;
        signals_[index].number =
            ramps ? AddCurve({.connections = {{index, 1}}}) : AddReading(input);
      }
    }
  }

  uint32_t AddReading(const Input& input) {
    form_.readings.push_back({input.kind, *cell_of_feature_[input.feature],
                              static_cast<float>(input.category), input.values});
    return form_.signal_count++;
  }

  uint32_t AddCurve(const Unit& unit) {
    const auto add_arm = [&](double sign) {
      const std::vector<Piece> arm = *ArmOf(unit, spec_, sign);
      form_.pieces.insert(form_.pieces.end(), arm.begin(), arm.end());
      return static_cast<uint32_t>(form_.pieces.size());
    };
    form_.curves.push_back(
        {.cell = *cell_of_feature_[spec_.inputs[unit.connections[0].source].feature],
         .first_piece = static_cast<uint32_t>(form_.pieces.size()),
         .first_rising = add_arm(-1),
         .end_piece = add_arm(1),
         .bias = ToFloat(unit.bias)});
    return form_.signal_count++;
  }

  // Groups neighbours that read much the same signals, as sibling leaves and free splits do.
  void AddLayer(std::span<Signal> layer) {
    std::vector<Signal*> units;
    for (Signal& signal : layer) {
      if (signal.needed && !signal.curve) units.push_back(&signal);
    }
    for (std::span<Signal* const> rest = units; !rest.empty();) {
      auto members = rest.first(std::min(rest.size(), ServingForm::kGroupUnits));
      size_t connections = 0;
      for (const Signal* member : members) connections += member->unit->connections.size();
      const bool pays = members.size() == ServingForm::kGroupUnits &&
                        SourcesOf(members).size() * members.size() <= 2 * connections;
      if (!pays) members = rest.first(1);
      AddGroup(members);
      rest = rest.subspan(members.size());
    }
  }

  std::vector<uint32_t> SourcesOf(std::span<Signal* const> members) const {
    std::vector<uint32_t> sources;
    for (const Signal* member : members) {
      for (const Connection& link : member->unit->connections) {
        sources.push_back(signals_[link.source].number);
      }
    }
    std::ranges::sort(sources);
    sources.erase(std::ranges::unique(sources).begin(), sources.end());
    return sources;
  }

  void AddGroup(std::span<Signal* const> members) {
    const Layer& layer = *members.front()->layer;
    const bool tanh = layer.activation == Layer::Activation::kTanh;
    const std::vector<uint32_t> sources = SourcesOf(members);
    std::vector<double> weights((sources.size() + 1) * members.size());
    for (size_t i = 0; i < members.size(); ++i) {
      for (const auto& [source, weight] : members[i]->unit->connections) {
        const auto place = std::ranges::lower_bound(sources, signals_[source].number);
        weights[(place - sources.begin()) * members.size() + i] += weight;
      }
      weights[sources.size() * members.size() + i] = members[i]->unit->bias;
      members[i]->number = form_.signal_count++;
    }
    for (const double weight : weights) {
      form_.weights.push_back(ToFloat(tanh ? weight * layer.contrast : weight));
    }
    form_.sources.insert(form_.sources.end(), sources.begin(), sources.end());
    form_.groups.push_back({.units = static_cast<uint32_t>(members.size()),
                            .source_count = static_cast<uint32_t>(sources.size()),
                            .tanh = tanh,
                            .offset = ToFloat(layer.offset)});
  }

  const NetworkSpec& spec_;
  ServingForm& form_;
  std::vector<Signal> signals_;
  std::vector<std::optional<uint32_t>> cell_of_feature_;
};

}  // namespace

ServingForm::ServingForm(const NetworkSpec& spec) : output_scale(spec.output) {
  Builder(spec, *this).Build();
}

}  // namespace nsnt
