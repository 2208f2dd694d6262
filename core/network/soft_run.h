// One run of the soft recipe: a tree in, a fine-tuned network out.
#ifndef NSNT_CORE_NETWORK_SOFT_RUN_H_
#define NSNT_CORE_NETWORK_SOFT_RUN_H_

#include <cstddef>
#include <optional>

#include "core/data/folds.h"
#include "core/network/fine_tune.h"
#include "core/network/start.h"
#include "nsnt/v1/training.pb.h"

namespace nsnt {

// When a time budget runs out, if there is one.
using Deadline = std::optional<Schedule::Clock::time_point>;

struct SoftRecipe {
  SoftShape shape;
  bool learn_curves = true;
  double rate = 0.02;
  double penalty = 1;  // Multiplies every penalty.
  // The run takes `epochs` passes over its rows, or `least_steps` if that is more.
  int epochs = 1;
  int least_steps = 0;
  double lookup_rate = 10;  // Multiplies `rate`. A rare category has few steps to move in.
  int connections = 6000;   // Bounds the leaves; see AffordableLeaves.
};

// The most leaves worth their time in a committee's network or its pupil. A free split unit reads
// every feature and category, so a wide table gets fewer.
int AffordableLeaves(const SoftRecipe& recipe, const Schema& schema, const KnownEffects& effects);

// The encoding that `recipe` trains on. Curves that learn get more pieces, the fewer they are.
Encoding SoftEncoding(const SoftRecipe& recipe, const TrainingSet& set,
                      const KnownEffects& effects);

// The schedule of `recipe` for `rows` rows. The penalties shrink with the rows, as a prior does.
Schedule SoftSchedule(const SoftRecipe& recipe, size_t rows);

// These return their first argument with what the caller set in `options`.
Schedule WithOptions(Schedule schedule, const v1::NetworkOptions& options, Deadline deadline);
Contrast WithOptions(Contrast contrast, const v1::NetworkOptions& options);

}  // namespace nsnt

#endif  // NSNT_CORE_NETWORK_SOFT_RUN_H_
