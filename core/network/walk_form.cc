#include "core/network/walk_form.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

namespace nsnt {
namespace {

// The weights of a signal, by slot.
using SlotWeights = std::vector<std::pair<size_t, float>>;

std::vector<int> FeatureOfEachSignal(const ServingForm& form) {
  std::vector<int> owners;
  owners.reserve(form.FeatureSignalCount());
  for (const ServingForm::Cell& cell : form.cells) owners.push_back(cell.feature);
  for (const ServingForm::Reading& reading : form.readings) owners.push_back(owners[reading.cell]);
  for (const ServingForm::Curve& curve : form.curves) owners.push_back(owners[curve.cell]);
  return owners;
}

// `sources` ascend, so those below `first_unit`, which are the features', come first.
void AddGroup(ServingForm::Group group, std::span<const uint32_t> sources, const float* weights,
              uint32_t first_unit, std::map<uint32_t, SlotWeights>& slot_weights, WalkForm& form) {
  const size_t direct = std::ranges::lower_bound(sources, first_unit) - sources.begin();
  const float* const biases = weights + sources.size() * group.units;
  for (uint32_t unit = 0; unit < group.units && direct > 0; ++unit) {
    for (size_t link = 0; link < direct; ++link) {
      slot_weights[sources[link]].emplace_back(form.SlotCount(),
                                               weights[link * group.units + unit]);
    }
    form.biases.push_back(biases[unit]);
    form.unit_of_slot.push_back(form.unit_count + unit);
  }
  for (const uint32_t source : sources.subspan(direct)) form.sources.push_back(source - first_unit);
  form.weights.insert(form.weights.end(), weights + direct * group.units, biases + group.units);
  group.source_count -= direct;
  form.groups.push_back({group, direct > 0});
  form.unit_count += group.units;
}

}  // namespace

WalkForm::WalkForm(const Network& network, size_t features)
    : part_of_feature(features, -1),
      output_count(network.Form().outputs.size()),
      output_scale(network.Form().output_scale) {
  const ServingForm& serving = network.Form();
  const auto first_unit = static_cast<uint32_t>(serving.FeatureSignalCount());
  std::map<uint32_t, SlotWeights> slot_weights;
  std::span<const uint32_t> next_sources = serving.sources;
  const float* next_weights = serving.weights.data();
  for (const ServingForm::Group& group : serving.groups) {
    AddGroup(group, next_sources.first(group.source_count), next_weights, first_unit, slot_weights,
             *this);
    next_sources = next_sources.subspan(group.source_count);
    next_weights += size_t{group.source_count + 1} * group.units;
  }
  for (const uint32_t& output : serving.outputs) {  // One may be a curve, so each is copied.
    constexpr std::array<float, 2> kCopy = {1, 0};
    AddGroup({.units = 1, .source_count = 1, .tanh = false, .offset = 0}, {&output, 1},
             kCopy.data(), first_unit, slot_weights, *this);
  }
  biases.resize((SlotCount() + kSlotMultiple - 1) / kSlotMultiple * kSlotMultiple);
  unit_of_slot.resize(SlotCount(), unit_count);

  const std::vector<int> owners = FeatureOfEachSignal(serving);
  link_weights.resize(slot_weights.size() * SlotCount());
  for (const auto& [signal, by_slot] : slot_weights) {
    int& part = part_of_feature[owners[signal]];
    if (part < 0) {
      part = static_cast<int>(feature_of_part.size());
      feature_of_part.push_back(owners[signal]);
    }
    for (const auto& [slot, weight] : by_slot)
      link_weights[links.size() * SlotCount() + slot] = weight;
    links.push_back({signal, static_cast<uint32_t>(part)});
  }
}

}  // namespace nsnt
