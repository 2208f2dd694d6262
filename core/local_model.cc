#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "core/base/advice.h"
#include "core/base/printable.h"
#include "core/base/status_macros.h"
#include "core/data/schema_proto.h"
#include "core/explain/explainer.h"
#include "core/export/sql_rules.h"
#include "core/include/nsnt/core.h"
#include "core/model/model_file.h"
#include "core/model/predict.h"
#include "core/model/shape.h"
#include "core/network/to_oblique_tree.h"
#include "core/read/reader.h"
#include "core/train/train.h"

namespace nsnt {
namespace {

// The layers of `network`, checked, over a signal for each of its inputs.
absl::StatusOr<NetworkSpec> SpecOf(const StepNetwork& network) {
  const auto is_empty = [](const auto& items) { return items.empty(); };
  if (network.inputs.empty() || std::ranges::any_of(network.inputs, is_empty) ||
      network.layers.size() < 2 || std::ranges::any_of(network.layers, is_empty)) {
    return InvalidArgument(
        "a network needs named inputs, a hidden layer and an output layer, and a unit in each "
        "layer");
  }
  NetworkSpec spec{.scales = std::vector<Scale>(network.inputs.size())};
  int width = static_cast<int>(network.inputs.size());  // Of the layer before.
  spec.inputs.reserve(width);
  for (int feature = 0; feature < width; ++feature) spec.inputs.push_back({.feature = feature});
  int first = 0;  // That layer's first signal.
  for (const std::vector<StepNetwork::Unit>& units : network.layers) {
    Layer& layer = spec.layers.emplace_back(Layer{.activation = Layer::Activation::kStep});
    for (const auto& [weights, bias] : units) {
      Unit& unit = layer.units.emplace_back(Unit{.bias = bias});
      if (std::ssize(weights) != width || !std::isfinite(bias) ||
          !std::ranges::all_of(weights, [](double weight) { return std::isfinite(weight); })) {
        return InvalidArgument("unit ", layer.units.size(), " of layer ", spec.layers.size(),
                               " needs ", width, " finite weights and a finite bias");
      }
      for (int source = 0; source < width; ++source) {
        if (weights[source] != 0) unit.connections.push_back({first + source, weights[source]});
      }
    }
    first += std::exchange(width, static_cast<int>(units.size()));
  }
  spec.layers.back().activation = Layer::Activation::kLinear;
  return spec;
}

absl::StatusOr<Predictor> TreeOf(const NetworkSpec& spec, const Schema& schema) {
  NSNT_RETURN_IF_ERROR(FromProto(ToProto(schema)).status());  // An input may be named twice.
  NSNT_RETURN_IF_ERROR(CheckNetwork(spec, schema));
  const Objective objective = ChooseObjective(schema);
  const size_t outputs = spec.layers.back().units.size();
  if (std::cmp_not_equal(outputs, objective.ScoreCount())) {
    return InvalidArgument("the network has ", outputs, " output units, but the target ",
                           QuoteText(schema.target), " needs ", objective.ScoreCount());
  }
  NSNT_ASSIGN_OR_RETURN(Tree tree, ToObliqueTree(spec));
  if (const int limit = TrainSettings().leaf_limit; tree.LeafCount() > limit) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the tree would have more than ", limit,
                     " leaves, as each unit that reads an input doubles it; use fewer such units"));
  }
  return Predictor{.tree = std::move(tree), .objective = objective};
}

}  // namespace

struct LocalModel::State {
  explicit State(std::shared_ptr<const Model> shared)
      : model(std::move(shared)),
        labels(IndexLabels(model->schema.features)),
        explainer(model, RulesToSql(model->schema)) {}

  absl::StatusOr<Batch> Read(const v1::Table& data, const v1::RowOptions& row_options,
                             const v1::ReadOptions& read) const {
    return BatchReader(model->schema, row_options, read, TableLimits(), &labels)
        .Read(data, /*last=*/true);
  }

  std::shared_ptr<const Model> model;
  LabelIndexes labels;
  Explainer explainer;
};

LocalModel::LocalModel(std::shared_ptr<const State> state) : state_(std::move(state)) {}

absl::StatusOr<LocalModel> LocalModel::Train(const v1::Table& data, const v1::TrainOptions& options,
                                             const LocalTrainSettings& settings) {
  if (settings.threads < 1) return absl::InvalidArgumentError("threads must be 1 or more");
  NSNT_RETURN_IF_ERROR(CheckOptions(options, TrainSettings()));
  TrainingReader reader(options, settings.read, TableLimits());
  NSNT_RETURN_IF_ERROR(reader.Add(data));
  if (settings.validation.ByteSizeLong() > 0) {
    NSNT_RETURN_IF_ERROR(reader.AddValidation(settings.validation));
  }
  const Job job{.threads = settings.threads};
  NSNT_ASSIGN_OR_RETURN(TrainingTable table, reader.Finish(job));
  NSNT_ASSIGN_OR_RETURN(auto model, nsnt::Train(std::move(table), options, TrainSettings(), job));
  return LocalModel(std::make_shared<const State>(std::move(model)));
}

absl::StatusOr<LocalModel> LocalModel::FromStepNetwork(const StepNetwork& network,
                                                       const v1::Table& data,
                                                       const v1::ReadOptions& read) {
  NSNT_ASSIGN_OR_RETURN(const NetworkSpec spec, SpecOf(network));
  v1::TrainOptions options;
  options.set_kind(v1::MODEL_KIND_OBLIQUE);
  options.set_target(network.target);
  options.set_task(network.task);
  NSNT_RETURN_IF_ERROR(CheckOptions(options, TrainSettings()));
  std::vector<Feature> features;
  features.reserve(network.inputs.size());
  for (const std::string& name : network.inputs) features.push_back({.name = name});
  TrainingReader reader(options, read, TableLimits(), &features);
  NSNT_RETURN_IF_ERROR(reader.Add(data));
  NSNT_ASSIGN_OR_RETURN(TrainingTable table, reader.Finish());
  NSNT_ASSIGN_OR_RETURN(Predictor predictor, TreeOf(spec, table.data.schema));
  NSNT_ASSIGN_OR_RETURN(auto model,
                        AdoptPredictor(std::move(predictor), std::move(table), options));
  return LocalModel(std::make_shared<const State>(std::move(model)));
}

absl::StatusOr<LocalModel> LocalModel::Load(std::string_view bytes) {
  NSNT_ASSIGN_OR_RETURN(DecodedModel decoded, DecodeModel(bytes));
  return LocalModel(std::make_shared<const State>(std::move(decoded.model)));
}

std::string LocalModel::Save() const { return EncodeModel(*state_->model).bytes; }

absl::StatusOr<v1::Predictions> LocalModel::Predict(const v1::Table& data,
                                                    const v1::RowOptions& row_options,
                                                    const v1::ReadOptions& read) const {
  return PredictWithReasons(data, /*reasons=*/0, /*explained_class=*/"", row_options, read);
}

absl::StatusOr<v1::Predictions> LocalModel::PredictWithReasons(const v1::Table& data, int reasons,
                                                               const std::string& explained_class,
                                                               const v1::RowOptions& row_options,
                                                               const v1::ReadOptions& read) const {
  NSNT_ASSIGN_OR_RETURN(const ReasonPlan plan,
                        BindReasons(*state_->model, reasons, explained_class));
  NSNT_ASSIGN_OR_RETURN(const Batch batch, state_->Read(data, row_options, read));
  PredictedBatch predicted = nsnt::Predict(*state_->model, batch, /*with_rule_ids=*/true);
  NSNT_RETURN_IF_ERROR(state_->explainer.AddReasons(batch, plan, Job(), predicted));
  return std::move(predicted.predictions);
}

absl::StatusOr<v1::Predictions> LocalModel::PredictWithInterval(const v1::Table& data, double level,
                                                                const v1::RowOptions& row_options,
                                                                const v1::ReadOptions& read) const {
  NSNT_ASSIGN_OR_RETURN(const double multiple, BindInterval(*state_->model, level));
  NSNT_ASSIGN_OR_RETURN(const Batch batch, state_->Read(data, row_options, read));
  PredictedBatch predicted = nsnt::Predict(*state_->model, batch, /*with_rule_ids=*/true);
  AddIntervals(*state_->model, batch, multiple, predicted.predictions);
  return std::move(predicted.predictions);
}

absl::StatusOr<std::vector<v1::Explanation>> LocalModel::Explain(
    const v1::Table& data, const v1::ExplainOptions& options, const v1::RowOptions& row_options,
    const v1::ReadOptions& read) const {
  NSNT_ASSIGN_OR_RETURN(const Batch batch, state_->Read(data, row_options, read));
  NSNT_ASSIGN_OR_RETURN(Explanations rows, state_->explainer.Explain(batch, options, Job()));
  return std::vector<v1::Explanation>(std::make_move_iterator(rows.begin()),
                                      std::make_move_iterator(rows.end()));
}

v1::Schema LocalModel::schema() const { return ToProto(state_->model->schema); }

v1::TrainingReport LocalModel::report() const { return state_->model->report; }

}  // namespace nsnt
