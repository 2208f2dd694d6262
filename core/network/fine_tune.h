#ifndef NSNT_CORE_NETWORK_FINE_TUNE_H_
#define NSNT_CORE_NETWORK_FINE_TUNE_H_

#include <chrono>
#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/base/random.h"
#include "core/network/examples.h"
#include "core/network/spec.h"

namespace nsnt {

// How one layer learns. Penalties are added to the mean loss of a row; biases have none.
struct LayerTraining {
  double rate = 1;  // Multiplies the learning rate. 0 freezes the layer.
  // On connections that start away from zero: l2 / 2 times the squared distance from zero, or from
  // the start where `anchored`.
  double l2 = 0;
  bool anchored = false;
  // On connections that start at zero, which the tree did not ask for.
  double added_l2 = 0;
  double added_l1 = 0;
};

struct Schedule {
  using Clock = std::chrono::steady_clock;

  int epochs = 100;
  size_t batch_rows = 32;
  double rate = 0.001;
  double second_decay = 0.999;  // Adam's beta 2.
  // Lowers the rate along a half cosine, to zero at the end.
  bool anneal = false;
  // The result is a moving average of the weights with this decay a step. 0 takes the last weights.
  double average_decay = 0;
  double noise = 0;
  std::vector<LayerTraining> layers;  // One for each layer, or none for plain Adam.
  // Ends the run early, with what it has.
  Clock::time_point deadline = Clock::time_point::max();
};

struct Tuned {
  NetworkSpec spec;
  double check_loss = 0;  // The mean loss of the check rows, on the standardised target.
  double progress = 1;    // The share of the schedule after which `spec` was taken.
};

// Trains `spec` on the `fit` rows by backpropagation with Adam, keeping its connections. With
// `check` rows it stops early: the result is the state that did best on them. Fails only when
// cancelled.
absl::StatusOr<Tuned> FineTune(NetworkSpec spec, const Examples& examples, RowSpan fit,
                               RowSpan check, const Schedule& schedule, Random random,
                               const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_NETWORK_FINE_TUNE_H_
