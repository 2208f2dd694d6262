#ifndef NSNT_CORE_NETWORK_FLAT_NETWORK_H_
#define NSNT_CORE_NETWORK_FLAT_NETWORK_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/network/spec.h"

namespace nsnt {

// The kernels work on a block of rows at a time, each signal's values side by side.
inline constexpr size_t kBlockRows = 64;
struct alignas(64) Block {
  float rows[kBlockRows];
};

// Arrays with an entry for each parameter are padded to a multiple of this, the widest vector.
inline constexpr size_t kParameterPadding = 16;

// A NetworkSpec as float32 arrays to train. After the spec's signals come a constant 1, whose
// connections are the biases, and then each feature's standardised cell.
struct FlatNetwork {
  struct FlatInput {
    Input::Kind kind;
    uint32_t cell;  // The signal that holds the feature.
    float low;      // Or the category.
    float slope;
  };
  struct FlatLayer {
    uint32_t first_unit;
    uint32_t end_unit;
    bool tanh;
    float contrast;
    float offset;
  };

  explicit FlatNetwork(const NetworkSpec& spec);

  // The spec that this was made from, with `weights` as its parameters.
  static NetworkSpec WithParameters(NetworkSpec spec, const std::vector<float>& weights);

  std::vector<FlatInput> inputs;
  std::vector<FlatLayer> layers;
  // Unit u owns parameters starts[u] to starts[u + 1], the last being its bias.
  std::vector<uint32_t> starts;
  std::vector<uint32_t> sources;  // The signal that each parameter multiplies.
  std::vector<uint32_t> owners;   // The unit that each parameter belongs to.
  std::vector<float> parameters;
  size_t feature_count = 0;

  size_t UnitCount() const { return starts.size() - 1; }
  size_t OutputCount() const { return layers.back().end_unit - layers.back().first_unit; }
  size_t UnitSignal(size_t unit) const { return inputs.size() + unit; }
  size_t OutputSignal(size_t output) const { return UnitSignal(layers.back().first_unit + output); }
  size_t OneSignal() const { return UnitSignal(UnitCount()); }
  size_t CellSignal(size_t feature) const { return OneSignal() + 1 + feature; }
  size_t SignalCount() const { return CellSignal(feature_count); }
};

// Keeps a standardised cell far from overflow.
inline constexpr double kCellLimit = 1e15;

// A cell as the kernels take it, standardised in doubles. Keeps NaN.
inline float Standardize(double cell, const Scale& scale) {
  const double z = (cell - scale.center) / scale.scale;
  return static_cast<float>(std::clamp(z, -kCellLimit, kCellLimit));
}

}  // namespace nsnt

#endif  // NSNT_CORE_NETWORK_FLAT_NETWORK_H_
