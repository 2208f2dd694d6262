#include "core/network/soft_run.h"

#include <algorithm>
#include <bit>

namespace nsnt {

int AffordableLeaves(const SoftRecipe& recipe, const Schema& schema, const KnownEffects& effects) {
  size_t per_leaf = 16;  // Its path and its activations.
  for (int index = 0; index < schema.FeatureCount(); ++index) {
    const Feature& feature = schema.features[index];
    const bool known = !effects.curves.empty() && !effects.curves[index].empty();
    if (feature.IsCategorical()) {
      per_leaf += known ? effects.category_width : feature.categories.size();
    } else {
      per_leaf += known ? 2 : 1;
    }
  }
  // Many classes need more leaves than one number does.
  return std::max(32, static_cast<int>(recipe.connections / per_leaf)) *
         (schema.ClassCount() > 2 ? 2 : 1);
}

Encoding SoftEncoding(const SoftRecipe& recipe, const TrainingSet& set,
                      const KnownEffects& effects) {
  const int pieces = std::clamp(384 / set.data.schema.FeatureCount(), 4, 48);
  return CurveEncoding(set, recipe.learn_curves ? pieces : 1, effects);
}

Schedule SoftSchedule(const SoftRecipe& recipe, size_t rows) {
  // Larger batches spend less on Adam's steps, of which a long table has plenty.
  const size_t batch_rows = kBlockRows * (rows < 18'000 ? 1 : rows < 300'000 ? 2 : 4);
  const auto batches = static_cast<int>((rows + batch_rows - 1) / batch_rows);
  const double unit = recipe.penalty / static_cast<double>(rows);
  const LayerTraining curves{
      .rate = recipe.learn_curves ? 0.3 : 0, .l2 = 3 * unit, .anchored = true};
  const LayerTraining splits{.added_l2 = 3 * unit, .added_l1 = 0.2 * unit};
  const LayerTraining outputs{.l2 = 3 * unit, .added_l2 = 10 * unit};
  return {.epochs = std::max(recipe.epochs, recipe.least_steps / batches),
          .batch_rows = batch_rows,
          .rate = recipe.rate,
          .second_decay = 0.99,
          .anneal = true,
          .replicas = std::bit_floor(std::clamp<size_t>(rows / 300'000, 1, 16)),
          .layers = {curves, splits, {}, outputs},
          .lookup_rate = recipe.lookup_rate};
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
