// The passes of training, vectorised across the rows of a block. The instruction set is chosen at
// run time. No operation mixes rows, except the sums of the gradient.
#ifndef NSNT_CORE_NETWORK_KERNELS_H_
#define NSNT_CORE_NETWORK_KERNELS_H_

#include <cstdint>
#include <vector>

#include "core/network/flat_network.h"
#include "core/objective/objective.h"

namespace nsnt {

// Fills the inputs and units of `signals`, a block for each signal, from the cells in it.
// The signals of lookups are already filled; see lookups.h.
void Forward(const FlatNetwork& network, const float* parameters, Block* signals);

// Who reads each unit: a FlatNetwork's connections, turned round for the backward pass.
struct Readers {
  explicit Readers(const FlatNetwork& network);

  std::vector<uint32_t> starts;      // Unit u's entries are starts[u] to starts[u + 1].
  std::vector<uint32_t> units;       // The reader.
  std::vector<uint32_t> parameters;  // The connection.
};

// What a block of rows should give.
struct BlockAnswers {
  Objective objective;
  const Block* targets = nullptr;  // For each output: the number, or the probability.
  const Block* weights = nullptr;  // 0 for a row that only pads the block.
};

// After Forward, adds to `gradient` that of the weighted sum of the rows' losses (half the squared
// error or deviance, or the cross-entropy), for the layers from `first_layer` on. `deltas` is
// scratch space, a block for each unit.
void Backward(const FlatNetwork& network, const Readers& readers, const float* parameters,
              const Block* signals, const BlockAnswers& answers, size_t first_layer, Block* deltas,
              float* gradient);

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
