#include "tests/support/random_model.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "core/assess/card_statistics.h"
#include "core/base/decimal.h"
#include "core/train/evidence.h"
#include "core/train/train.h"
#include "tests/support/random_data.h"

namespace nsnt {
namespace {

Model RandomTreeModel(const Dataset& data, Random& random) {
  const int classes = data.schema.ClassCount();
  const Objective objective = ChooseObjective(data.schema);
  const RandomTreeOptions shape{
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

double RandomPoints(Random& random) { return RoundToDigits(0.5 * random.Normal(), 3); }

Trends SampleTrends(const Schema& schema) {
  if (schema.ClassCount() > 2) return {};
  Trends trends{.of_feature = {Trend::kRising, Trend::kFalling}};
  trends.of_feature.resize(schema.features.size(), Trend::kFree);
  return trends;
}

// `sign` is that of the trend.
Curve RandomCurve(const Feature& feature, double sign, Random& random) {
  Curve curve{.missing_points = RandomPoints(random)};
  if (feature.IsCategorical()) {
    const std::vector<double> groups = {RandomPoints(random), RandomPoints(random), 0};
    curve.unseen_points = RandomPoints(random);
    curve.category_points.resize(feature.categories.size());
    for (double& points : curve.category_points) points = groups[random.Below(groups.size())];
    return curve;
  }
  const int places = 1 + static_cast<int>(random.Below(6));
  double points = std::round(1000 * (RandomPoints(random) - sign)) / 1000;
  for (int place = 0; place < places; ++place) {
    const double share = (place + 0.2 + 0.6 * random.Uniform()) / places;
    const double range = feature.max - feature.min;
    const double at = ShortDecimalNear(feature.min + share * range, 0.01 * range);
    for (int copies = random.Below(4) == 0 ? 2 : 1; copies > 0; --copies) {
      curve.knots.push_back({.at = at, .points = points});
      const double step = random.Below(5) == 0 ? 0 : RandomPoints(random);
      points = std::round(1000 * (points + (sign == 0 ? step : sign * std::abs(step)))) / 1000;
    }
  }
  return curve;
}

// The floor is high enough to hold some rows.
Model WithFloorAndTrends(Predictor predictor, v1::ModelKind kind, const Dataset& data) {
  if (!predictor.objective.PredictsClass()) {
    std::vector<double> scores = predictor.Scores(data.table).values;
    std::ranges::sort(scores);
    predictor.floor = RoundToDigits(scores[scores.size() / 8], 3);
  }
  Model model = ModelOf(std::move(predictor), kind, data);
  model.trends = SampleTrends(data.schema);
  return model;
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
  for (const int classes : {0, 2, 3}) {
    const Dataset data = RandomDataset({.rows = 80, .numeric = 3, .classes = classes}, random);
    for (const Model& model :
         {RandomScorecard(data, 6, random), RandomLookupNetwork(data, random)}) {
      samples.push_back({model, WithEdgeRows(data, model.predictor)});
    }
  }
  return samples;
}

}  // namespace

Model ModelOf(Predictor predictor, v1::ModelKind kind, const Dataset& data) {
  const Fit fit{.predictor = std::move(predictor)};
  Model model{.schema = data.schema,
              .predictor = fit.predictor,
              .evidence = GatherEvidence(fit, data, {.training = AllRows(data.RowCount())})};
  model.card_statistics =
      MeasureCard(model.predictor, data, AllRows(data.RowCount()), v1::SAMPLE_TRAINING);
  model.options.set_kind(kind);
  model.report.set_training_rows(static_cast<int64_t>(data.RowCount()));
  return model;
}

Model RandomScorecard(const Dataset& data, int rules, Random& random) {
  const Schema& schema = data.schema;
  const Trends trends = SampleTrends(schema);
  Predictor predictor{.objective = ChooseObjective(schema)};
  const int scores = predictor.objective.ScoreCount();
  // The tree is grown without the two features that may have trends.
  Dataset rest = data;
  rest.schema.features.erase(rest.schema.features.begin(), rest.schema.features.begin() + 2);
  predictor.tree = RandomTree(rest, {.leaves = rules, .scores = scores}, random);
  for (Split& split : predictor.tree.splits) split.feature += 2;

  Scorecard card;
  for (int feature = 0; feature < schema.FeatureCount(); ++feature) {
    if (feature == schema.FeatureCount() - 2) continue;
    Scorecard::Item& item = card.items.emplace_back(Scorecard::Item{.feature = feature});
    for (int score = 0; score < scores; ++score) {
      item.curves.push_back(RandomCurve(schema.features[feature], trends.Sign(feature), random));
    }
  }
  card.weights.assign(rules, std::vector<double>(card.items.size(), 1));
  for (std::vector<double>& weights : card.weights) {
    for (size_t changes = random.Below(4); changes > 0; --changes) {
      const double weight = 0.25 * static_cast<double>(random.Below(8));
      weights[random.Below(weights.size())] = weight;
    }
  }
  predictor.shape = CardShape(std::move(card));
  Model model = WithFloorAndTrends(std::move(predictor), v1::MODEL_KIND_SCORECARD, data);
  if (schema.ClassCount() == 2) model.decision = {.positive_class = 0, .threshold = 0.3};
  model.reason_codes = {"A1", "A1", "B2"};
  model.reason_codes.resize(schema.features.size());
  return model;
}

Model RandomLookupNetwork(const Dataset& data, Random& random) {
  const auto weight = [&] { return static_cast<float>(RandomPoints(random)); };
  NetworkSpec spec;
  // Inputs 0 to 3: a downward and an upward ramp of each of the first two features.
  for (const int feature : {0, 1}) {
    for (const double high : {-1.5, 1.5}) {
      spec.inputs.push_back({.kind = Input::Kind::kRamp, .feature = feature, .high = high});
    }
  }
  spec.inputs.push_back({.kind = Input::Kind::kMissing, .feature = 0});
  for (int index = 0; const Feature& feature : data.schema.features) {
    Input input{.feature = index++, .values = std::vector<float>(feature.categories.size())};
    std::ranges::generate(input.values, weight);
    if (feature.IsCategorical()) input.kind = Input::Kind::kLookup;
    spec.scales.push_back(feature.IsCategorical() ? Scale{}
                                                  : Scale{feature.typical, feature.spread});
    if (input.feature >= 2) spec.inputs.push_back(std::move(input));
  }
  const int inputs = static_cast<int>(spec.inputs.size());
  Layer curves{
      .units = {{.connections = {{0, -0.5}, {1, 0.75}}}, {.connections = {{2, -1}, {3, 0.25}}}}};
  Layer hidden{.activation = Layer::Activation::kTanh, .units = std::vector<Unit>(3)};
  for (Unit& unit : hidden.units) {
    for (int source = 4; source < inputs; ++source) unit.connections.push_back({source, weight()});
  }
  Predictor predictor{.tree = RandomTree(data, {.leaves = 3, .scores = 0}, random),
                      .objective = ChooseObjective(data.schema)};
  Layer outputs{.units = std::vector<Unit>(predictor.objective.ScoreCount())};
  for (Unit& unit : outputs.units) {
    unit.connections = {{inputs, 1 + std::abs(weight())}, {inputs + 1, -0.5}};
    for (const int source : {2, 3, 4}) unit.connections.push_back({inputs + source, 2 * weight()});
  }
  spec.layers = {std::move(curves), std::move(hidden), std::move(outputs)};
  predictor.shape = NetworkShape(std::move(spec));
  return WithFloorAndTrends(std::move(predictor), v1::MODEL_KIND_NEURAL_TREE, data);
}

NetworkSpec NetworkOf(const Predictor& predictor) {
  return predictor.shape->Visit([] { return NetworkSpec(); },
                                [](const NetworkSpec& spec) { return spec; },
                                [](const Scorecard&) { return NetworkSpec(); });
}

Table WithEdgeRows(const Dataset& data, const Predictor& predictor) {
  Tree edges = predictor.tree;  // Only its list of splits is read.
  for (int feature = 0; feature < data.schema.FeatureCount(); ++feature) {
    if (!data.schema.features[feature].IsCategorical()) continue;
    edges.splits.push_back({.kind = Split::Kind::kCategory, .feature = feature});
  }
  const std::vector<Scorecard::Item>& items = predictor.shape->Curves().items;
  if (items.empty()) return WithEdgeRows(data, edges);
  for (const Scorecard::Item& item : items) {
    for (const Curve::Knot& knot : item.curves.front().knots) {
      edges.splits.push_back({.feature = item.feature, .threshold = knot.at});
    }
  }
  return WithEdgeRows(data, edges);
}

const std::vector<SampleModel>& SampleModels() {
  static const std::vector<SampleModel> samples = MakeSampleModels();
  return samples;
}

}  // namespace nsnt
