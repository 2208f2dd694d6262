// The passes of training, vectorised across the rows of a block. The instruction set is chosen at
// run time. No operation mixes rows, except the sums of the gradient.
#ifndef NSNT_CORE_NETWORK_KERNELS_H_
#define NSNT_CORE_NETWORK_KERNELS_H_

#include <cstdint>
#include <vector>

#include "core/network/flat_network.h"
#include "core/objective/objective.h"

namespace nsnt {

// Fills the inputs of `signals`, a block for each signal, from the cells in it. Lookups are left to
// lookups.h.
void EncodeInputs(const FlatNetwork& network, Block* signals);

// Fills the units of `signals` from its inputs.
void Forward(const FlatNetwork& network, const float* parameters, Block* signals);

// Who reads each unit: a FlatNetwork's connections, turned round for the backward pass.
struct Readers {
  explicit Readers(const FlatNetwork& network);

  // Some of a unit's entries in `units` and `parameters`, and whether they are its first and last.
  struct Run {
    uint32_t unit;
    uint32_t begin;
    uint32_t end;
    bool first;
    bool last;
  };

  // For each layer, every unit's first run, then every second run, and so on. Units that have the
  // same readers then find those in the cache.
  std::vector<std::vector<Run>> runs;
  std::vector<uint32_t> units;       // The reader.
  std::vector<uint32_t> parameters;  // The connection.
};

// What a block of rows should give.
struct BlockAnswers {
  Objective objective;
  const Block* targets = nullptr;  // For each output: the number, or the probability.
  const Block* weights = nullptr;  // 0 for a row that only pads the block.
};

// After Forward, fills `deltas`, a block for each unit, for the layers from `first_layer` on. They
// are the derivatives of the rows' weighted losses (half the squared error or deviance, or the
// cross-entropy) by the units' sums.
void Backward(const FlatNetwork& network, const Readers& readers, const float* parameters,
              const Block* signals, const BlockAnswers& answers, size_t first_layer, Block* deltas);

// After Backward, adds the rows' gradient to `gradient`. Earlier layers' deltas must be zero.
void AddGradient(const FlatNetwork& network, const Block* signals, const Block* deltas,
                 size_t first_layer, float* gradient);

// Adam's state and the penalties, with an entry for each parameter.
struct AdamState {
  std::vector<float> parameters;
  std::vector<float> gradient;
  std::vector<float> first_moment;
  std::vector<float> second_moment;
  std::vector<float> rate;    // Multiplies the learning rate.
  std::vector<float> anchor;  // Where `l2` pulls.
  std::vector<float> l2;
  std::vector<float> l1;
};

struct AdamStep {
  static constexpr float kFirstDecay = 0.9F;

  float rate;
  float second_decay;
  float first_correction;   // 1 / (1 - kFirstDecay ^ step)
  float second_correction;  // 1 / (1 - second_decay ^ step)
};

// Takes one step and clears the gradient. L1 is a proximal step, so weights reach exactly zero.
void ApplyAdam(const AdamStep& step, AdamState& state);

}  // namespace nsnt

#endif  // NSNT_CORE_NETWORK_KERNELS_H_
