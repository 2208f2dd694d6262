#include "core/network/soft_run.h"

#include <algorithm>

namespace nsnt {

int AffordableLeaves(const Schema& schema) {
  constexpr size_t kConnections = 6000;
  size_t per_leaf = 16;  // Its path and its activations.
  for (const Feature& feature : schema.features) {
    per_leaf += std::max<size_t>(1, feature.categories.size());
  }
  // Many classes need more leaves than one number does.
  return std::max(32, static_cast<int>(kConnections / per_leaf)) *
         (schema.ClassCount() > 2 ? 2 : 1);
}

Encoding SoftEncoding(const SoftRecipe& recipe, const Dataset& data, RowSpan rows) {
  const int pieces = std::clamp(384 / data.schema.FeatureCount(), 4, 48);
  return CurveEncoding(data, rows, recipe.learn_curves ? pieces : 1);
}

Schedule SoftSchedule(const SoftRecipe& recipe, size_t rows) {
  const auto batches = static_cast<int>((rows + recipe.batch_rows - 1) / recipe.batch_rows);
  const double unit = recipe.penalty / static_cast<double>(rows);
  const LayerTraining curves{
      .rate = recipe.learn_curves ? 0.3 : 0, .l2 = 3 * unit, .anchored = true};
  const LayerTraining splits{.added_l2 = 3 * unit, .added_l1 = 0.2 * unit};
  const LayerTraining outputs{.l2 = 3 * unit, .added_l2 = 10 * unit};
  return {.epochs = std::max(recipe.epochs, recipe.least_steps / batches),
          .batch_rows = recipe.batch_rows,
          .rate = recipe.rate,
          .second_decay = 0.99,
          .anneal = true,
          .replicas = recipe.replicas,
          .layers = {curves, splits, {}, outputs}};
}

Schedule WithOptions(Schedule schedule, const v1::NetworkOptions& options, Deadline deadline) {
  if (options.has_epochs()) schedule.epochs = options.epochs();
  if (options.has_learning_rate()) schedule.rate = options.learning_rate();
  schedule.deadline = deadline;
  return schedule;
}

Contrast WithOptions(Contrast contrast, const v1::NetworkOptions& options) {
  if (options.has_split_contrast()) contrast.split = options.split_contrast();
  if (options.has_leaf_contrast()) contrast.leaf = options.leaf_contrast();
  return contrast;
}

}  // namespace nsnt
