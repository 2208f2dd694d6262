#include "tests/support/random_model.h"

#include <utility>

#include "core/train/evidence.h"
#include "core/train/train.h"
#include "tests/support/random_data.h"

namespace nsnt {
namespace {

Model RandomTreeModel(const Dataset& data, Random& random) {
  const int classes = data.schema.ClassCount();
  const Objective objective = ChooseObjective(data.schema);
  const TreeShape shape{
      .leaves = 10, .scores = objective.ScoreCount(), .oblique = true, .formulas = true};
  const Fit fit{.predictor = {.tree = RandomTree(data, shape, random), .objective = objective}};
  Model model{.schema = data.schema,
              .predictor = fit.predictor,
              .decision = {.positive_class = 0, .threshold = 0.3},
              .evidence = GatherEvidence(fit, data, {.training = AllRows(data.RowCount())})};
  if (classes == 3) model.decision.class_factors = {1, 2.5, 4};
  model.options.set_kind(v1::MODEL_KIND_OBLIQUE);
  return model;
}

Model TrainedNetwork(const Dataset& data) {
  v1::TrainOptions options;
  options.set_target(data.schema.target);
  options.set_max_leaves(4);
  options.set_holdout(0);
  options.mutable_network()->set_epochs(3);
  return *Train({.data = data, .training_rows = data.RowCount()}, options, {}, {}).value();
}

std::vector<SampleModel> MakeSampleModels() {
  std::vector<SampleModel> samples;
  Random random(1);
  for (const int classes : {0, 2, 3}) {
    const Dataset data = RandomDataset({.rows = 80, .numeric = 2, .classes = classes}, random);
    for (const Model& model : {RandomTreeModel(data, random), TrainedNetwork(data)}) {
      samples.push_back({model, WithEdgeRows(data, model.predictor.tree)});
    }
  }
  return samples;
}

}  // namespace

const std::vector<SampleModel>& SampleModels() {
  static const std::vector<SampleModel> samples = MakeSampleModels();
  return samples;
}

}  // namespace nsnt
