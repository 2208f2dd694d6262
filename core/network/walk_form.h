#ifndef NSNT_CORE_NETWORK_WALK_FORM_H_
#define NSNT_CORE_NETWORK_WALK_FORM_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/network/network.h"
#include "core/network/serving_form.h"

namespace nsnt {

// A ServingForm cut in two. A unit that reads features has a slot, whose sum is its bias plus a
// part from each feature. The groups then add what units read from other units.
struct WalkForm {
  static constexpr size_t kSlotMultiple = 16;  // The most lanes of a vector.

  // A signal of one feature, which some slot reads.
  struct Link {
    uint32_t signal;
    uint32_t part;
  };
  struct Group {
    ServingForm::Group group;
    bool has_slots;
  };
  // A row, as the walks need it.
  struct End {
    std::vector<float> signals;  // Network::FeatureSignals.
    std::vector<float> parts;    // For each part, its share of each slot.
  };
  struct Reference {
    std::vector<float> parts;
    std::vector<uint32_t> order;  // Of the parts.
  };

  WalkForm(const Network& network, size_t features);

  size_t SlotCount() const { return biases.size(); }

  std::vector<int> feature_of_part;  // The features that the network reads.
  std::vector<int> part_of_feature;  // -1 for the others.
  std::vector<Link> links;
  std::vector<float> link_weights;     // For each link, its weight in each slot.
  std::vector<float> biases;           // Of the slots, padded to kSlotMultiple.
  std::vector<uint32_t> unit_of_slot;  // That of the padding is `unit_count`.

  // As in ServingForm, but over the units alone. The last units are the outputs.
  std::vector<Group> groups;
  std::vector<uint32_t> sources;
  std::vector<float> weights;
  uint32_t unit_count = 0;
  size_t output_count = 0;
  Scale output_scale;

  std::vector<Reference> references;
  std::vector<float> reference_signals;  // Walker::kMostReferences for each feature signal.
};

}  // namespace nsnt

#endif  // NSNT_CORE_NETWORK_WALK_FORM_H_
