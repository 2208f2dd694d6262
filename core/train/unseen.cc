#include "core/train/unseen.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "core/base/decimal.h"

namespace nsnt {
namespace {

// A label is typical if it has at least one in this many of the labelled rows.
constexpr size_t kRarestTypicalLabel = 16;

// For each feature, whether its typical value can stand in for one that training never saw.
std::vector<bool> HaveStandIns(const Problem& problem) {
  const Schema& schema = problem.data.schema;
  std::vector<bool> have(schema.features.size(), true);
  for (int index = 0; index < schema.FeatureCount(); ++index) {
    const Feature& feature = schema.features[index];
    if (!feature.IsCategorical()) continue;
    std::vector<double> cells = Gather(problem.data.table.columns[index], problem.training);
    std::erase_if(cells, IsMissing);
    const size_t typical = std::ranges::count(cells, feature.typical);
    // A starting tree fixes the labels, so training may have learned from others.
    have[index] = typical * kRarestTypicalLabel >= cells.size() &&
                  std::ranges::count(cells, kUnseenCategory) == 0;
  }
  return have;
}

// A model file holds a network's weights as floats.
void AddToWeight(double& weight, double amount) { weight = static_cast<float>(weight + amount); }

// Exactly one of a feature's `indicators` is 1 in any training row. So the weight of the `typical`
// one can move into the bias, and a row that sets none then gets what the typical label gets.
void MoveIntoBias(int typical, const std::vector<int>& indicators, Unit& unit) {
  const auto own = std::ranges::find(unit.connections, typical, &Connection::source);
  if (own == unit.connections.end()) return;
  const double weight = own->weight;
  AddToWeight(unit.bias, weight);
  std::map<int, double> weights;
  for (const Connection& link : unit.connections) weights[link.source] += link.weight;
  for (const int indicator : indicators) AddToWeight(weights[indicator], -weight);
  weights.erase(typical);
  unit.connections.clear();
  for (const auto& [source, sum] : weights) unit.connections.push_back({source, sum});
}

// A gap is read as the centre of its feature's scale, so that must be the median.
void Recentre(int input, double median, NetworkSpec& spec) {
  Scale& scale = spec.scales[spec.inputs[input].feature];
  const double shift = (median - std::exchange(scale.center, median)) / scale.scale;
  for (Layer& layer : spec.layers) {
    for (Unit& unit : layer.units) {
      for (const Connection& link : unit.connections) {
        if (link.source == input) AddToWeight(unit.bias, link.weight * shift);
      }
    }
  }
}

}  // namespace

Tree WithUnseenAsTypical(Tree tree, const Problem& problem) {
  const std::vector<bool> have = HaveStandIns(problem);
  for (Split& split : tree.splits) {
    const bool on_labels = split.kind == Split::Kind::kCategory;
    if ((!on_labels && split.kind != Split::Kind::kAxis) || !have[split.feature]) continue;
    const Feature& feature = problem.data.schema.features[split.feature];
    const bool right = on_labels ? split.right_categories[static_cast<size_t>(feature.typical)]
                                 : feature.typical >= split.threshold;
    if (on_labels) split.unseen_right = right;
    if (feature.missing_rows == 0) split.missing_right = right;
  }
  return tree;
}

NetworkSpec WithUnseenAsTypical(NetworkSpec spec, const Problem& problem) {
  const std::vector<bool> have = HaveStandIns(problem);
  for (int index = 0; index < std::ssize(spec.inputs); ++index) {
    const Input& input = spec.inputs[index];
    const Feature& feature = problem.data.schema.features[input.feature];
    if (input.kind == Input::Kind::kValue && feature.missing_rows == 0) {
      Recentre(index, feature.typical, spec);
    }
    if (input.kind != Input::Kind::kCategory || input.category != feature.typical ||
        !have[input.feature]) {
      continue;
    }
    std::vector<int> indicators;
    for (int other = 0; other < std::ssize(spec.inputs); ++other) {
      if (spec.inputs[other].feature == input.feature) indicators.push_back(other);
    }
    for (Layer& layer : spec.layers) {
      for (Unit& unit : layer.units) MoveIntoBias(index, indicators, unit);
    }
  }
  return spec;
}

Scorecard WithUnseenAsTypical(Scorecard card, const Problem& problem) {
  constexpr double kSlack = 1e-3;  // Of a curve's range, as points between two knots are not round.
  const std::vector<bool> have = HaveStandIns(problem);
  for (Scorecard::Item& item : card.items) {
    if (!have[item.feature]) continue;
    const Feature& feature = problem.data.schema.features[item.feature];
    for (Curve& curve : item.curves) {
      double points = curve.At(feature.typical);
      if (feature.IsCategorical()) {
        curve.unseen_points = points;
      } else if (std::ranges::count(curve.knots, points, &Curve::Knot::points) == 0) {
        const auto [low, high] = std::ranges::minmax(curve.knots, {}, &Curve::Knot::points);
        points = ShortDecimalNear(points, kSlack * (high.points - low.points));
      }
      if (feature.missing_rows == 0) curve.missing_points = points;
    }
  }
  return card;
}

}  // namespace nsnt
