#ifndef NSNT_CORE_NETWORK_FINE_TUNE_H_
#define NSNT_CORE_NETWORK_FINE_TUNE_H_

#include <chrono>
#include <cstddef>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/base/random.h"
#include "core/network/examples.h"
#include "core/network/spec.h"
#include "core/objective/trend.h"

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
  // Copies of the network that take different batches and average their weights every few steps.
  // They let one run use as many threads, but each takes only its share of the steps.
  size_t replicas = 1;
  int checks = 20;  // How often the run looks at the check rows, at even intervals.
  std::vector<LayerTraining> layers;  // One for each layer, or none for plain Adam.
  double lookup_rate =
      1;  // Multiplies the learning rate of lookups. They are frozen with the first layer.
  // For a network from SoftStart. The curves of a feature with a trend are kept rising, and the
  // output's weights for them keep the trend's sign.
  Trends trends;
  // The run is hurried, annealing and all, so as to end by then.
  std::optional<Clock::time_point> deadline;
};

struct Tuned {
  NetworkSpec spec;
  // The check rows' mean squared error in standard units, or their mean divergence from the
  // answers. Infinite without check rows.
  double check_loss = 0;
};

// Trains `spec` on the `fit` rows by backpropagation with Adam, keeping its connections. With
// `check` rows it stops early: the result is the state that did best on them. Fails only when
// cancelled.
absl::StatusOr<Tuned> FineTune(NetworkSpec spec, const Examples& examples, RowSpan fit,
                               RowSpan check, const Schedule& schedule, Random random,
                               const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_NETWORK_FINE_TUNE_H_
