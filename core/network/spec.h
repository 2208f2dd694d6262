// A sparse network as plain data. Its signals are numbered in order: the inputs, then the units of
// each layer. A unit may read any signal from before its own layer.
#ifndef NSNT_CORE_NETWORK_SPEC_H_
#define NSNT_CORE_NETWORK_SPEC_H_

#include <cstdint>
#include <vector>

#include "core/data/recoding.h"
#include "core/objective/scale.h"

namespace nsnt {

// One number that the network derives from a feature.
struct Input {
  enum class Kind : uint8_t {
    kValue,     // z, or 0 where it is missing.
    kRamp,      // That value's way from `low` to `high`, clamped to [0, 1].
    kCategory,  // 1 where the feature is `category`, else 0 (missing and unseen too).
    kMissing,   // 1 where the feature is missing, else 0.
    kLookup,    // The entry of `values` for the feature's category; 0 for a missing or unseen one.
  };

  Kind kind = Kind::kValue;
  int feature = 0;
  int category = 0;
  double low = 0;
  double high = 1;
  std::vector<float> values;
};

struct Connection {
  int source = 0;  // A signal.
  double weight = 0;
};

// Computes u: its connections' weighted signals plus the bias. The reference sums in that order.
struct Unit {
  std::vector<Connection> connections;
  double bias = 0;
};

struct Layer {
  enum class Activation : uint8_t {
    kLinear,  // u
    kTanh,    // tanh(contrast * u) + offset
    kStep,    // (u >= 0 ? 1 : -1) + offset. Only the reference evaluates it.
  };

  Activation activation = Activation::kLinear;
  double contrast = 1;
  double offset = 0;
  std::vector<Unit> units;
};

struct NetworkSpec {
  std::vector<Scale> scales;  // One for each feature. Categories keep the default.
  std::vector<Input> inputs;
  // The last layer is linear, with a unit for each score: score = output.center + output.scale * u.
  std::vector<Layer> layers;
  Scale output;
  // How a table becomes the features that are meant above. Whoever runs the network applies it.
  Recoding recoding;

  // Weights, biases and the entries of lookups.
  int64_t ParameterCount() const {
    int64_t count = 0;
    for (const Input& input : inputs) count += std::ssize(input.values);
    for (const Layer& layer : layers) {
      for (const Unit& unit : layer.units) count += std::ssize(unit.connections) + 1;
    }
    return count;
  }
};

}  // namespace nsnt

#endif  // NSNT_CORE_NETWORK_SPEC_H_
