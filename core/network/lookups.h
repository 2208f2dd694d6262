#ifndef NSNT_CORE_NETWORK_LOOKUPS_H_
#define NSNT_CORE_NETWORK_LOOKUPS_H_

#include <span>
#include <vector>

#include "core/network/flat_network.h"

namespace nsnt {

// The lookups of a network in training. A step touches only the entries of its rows, by Adagrad, so
// that its cost does not grow with the categories.
class LookupTrainer {
 public:
  // Each lookup of `spec` is read by one unit of the first layer, and by no other.
  LookupTrainer(const NetworkSpec& spec, const FlatNetwork& network);

  // The entries of all lookups, end to end.
  std::vector<float>& Values() { return values_; }

  // Fills the lookups' signals from the cells among `signals`.
  void Read(Block* signals) const;

  // After Backward, moves the entries that Read used. `deltas` were weighted by 1 / `batch_rows`.
  void Learn(const Block* signals, const Block* deltas, std::span<const float> parameters,
             float batch_rows, float rate);

  // `spec` with `values` as the entries of its lookups.
  static NetworkSpec WithValues(NetworkSpec spec, std::span<const float> values);

 private:
  struct Lookup {
    size_t signal = 0;
    size_t cell = 0;  // The signal that holds its feature.
    size_t unit = 0;
    size_t parameter = 0;  // That unit's weight for it.
    size_t first_value = 0;
  };

  std::vector<Lookup> lookups_;
  std::vector<float> values_;
  std::vector<float> squares_;  // Of each entry's gradients so far.
};

}  // namespace nsnt

#endif  // NSNT_CORE_NETWORK_LOOKUPS_H_
