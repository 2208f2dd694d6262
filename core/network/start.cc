#include "core/network/start.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <utility>
#include <vector>

#include "core/objective/objective.h"
#include "core/tree/cart.h"
#include "core/tree/growth.h"

namespace nsnt {
namespace {

// Soft leaves overlap, so each starts at only this share of the tree's value.
constexpr double kLeafShare = 0.3;
// More added connections to a unit would be most of the work, and would mostly fit noise.
constexpr size_t kMostFreeSignals = 512;

// The mean standardised target of `rows`, or each class's share, with `prior` counted as one more
// row.
std::vector<double> SmoothedMeans(const Dataset& data, RowSpan rows, Scale output,
                                  std::vector<double> prior) {
  double weight = 0;
  for (const RowIndex row : rows) weight += data.weights[row];
  const auto count = static_cast<double>(rows.size());
  for (const RowIndex row : rows) {
    const double share = count * data.weights[row] / weight;
    if (data.schema.IsClassification()) {
      prior[static_cast<size_t>(data.target[row])] += share;
    } else {
      prior[0] += share * (data.target[row] - output.center) / output.scale;
    }
  }
  for (double& mean : prior) mean /= count + 1;
  return prior;
}

// Gives each leaf `share` of the distance from the overall scores to its own, and returns the
// former.
std::vector<double> SetLeafScores(Tree& tree, const TrainingSet& set, Scale output, double share) {
  const Dataset& data = set.data;
  const Objective& objective = set.objective;
  const RowSpan rows = set.rows;
  const int classes = objective.classes;
  const std::vector<double> even(std::max(classes, 1), classes == 0 ? 0 : 1.0 / classes);
  const std::vector<double> overall = SmoothedMeans(data, rows, output, even);
  std::vector<double> base = objective.ToScores(overall);
  const std::vector<RowList> members = RowsByLeaf(tree, data.table, rows);
  for (int leaf = 0; leaf < tree.LeafCount(); ++leaf) {
    const std::vector<double> own =
        objective.ToScores(SmoothedMeans(data, members[leaf], output, overall));
    tree.leaves[leaf].scores.resize(base.size());
    for (size_t i = 0; i < base.size(); ++i) {
      tree.leaves[leaf].scores[i] = {.intercept = share * (own[i] - base[i])};
    }
  }
  return base;
}

// The value and effects of one feature.
std::vector<int> CurveSignals(const Encoding::Signals& signals) {
  std::vector<int> curves = signals.effects;
  if (signals.value != Encoding::kNone) curves.push_back(signals.value);
  return curves;
}

// The signals that added connections read: those of every feature or, on a wide table, the first
// that the `splits` read. Of a feature with a trend, they read only whether it is missing.
std::vector<int> FreeSignals(const Encoding& encoding, const Trends& trends, const Layer& splits) {
  std::vector<int> signals;
  for (int signal = 0; signal < std::ssize(encoding.front.inputs); ++signal) {
    const Input::Kind kind = encoding.front.inputs[signal].kind;
    if (kind == Input::Kind::kCategory || kind == Input::Kind::kMissing) signals.push_back(signal);
  }
  for (int feature = 0; feature < std::ssize(encoding.features); ++feature) {
    if (trends[feature] != Trend::kFree) continue;
    std::ranges::copy(CurveSignals(encoding.features[feature]), std::back_inserter(signals));
  }
  if (signals.size() <= kMostFreeSignals) return signals;
  std::set<int> used;
  for (const Unit& unit : splits.units) {
    if (used.size() + unit.connections.size() > kMostFreeSignals / 4) continue;
    for (const Connection& connection : unit.connections) used.insert(connection.source);
  }
  return {used.begin(), used.end()};
}

void AddIdleConnections(Layer& layer, const std::vector<int>& sources) {
  for (Unit& unit : layer.units) {
    std::vector<int> present;
    present.reserve(unit.connections.size());
    for (const Connection& connection : unit.connections) present.push_back(connection.source);
    std::ranges::sort(present);
    for (const int source : sources) {
      if (!std::ranges::binary_search(present, source)) unit.connections.push_back({source, 0});
    }
  }
}

}  // namespace

NetworkSpec PaperStart(Tree tree, const TrainingSet& set, Contrast contrast) {
  const Dataset& data = set.data;
  const Scale target = TargetScale(data, set.objective, set.rows);
  std::vector<double> base = {0};
  if (set.objective.link != Link::kIdentity) {
    base = SetLeafScores(tree, set, {}, 1);
  } else {
    tree = WithLeafMeans(std::move(tree), data, set.rows);
    for (Leaf& leaf : tree.leaves) {
      leaf.scores[0].intercept = (leaf.scores[0].intercept - target.center) / target.scale;
    }
  }
  NetworkSpec spec = Smooth(ToNetwork(tree, UnitRangeEncoding(data.schema)), contrast);
  spec.output = target;
  // The paper's leaf units give -1 or 1, and the output's bias makes up the difference.
  LeafLayer(spec).offset = 0;
  for (size_t i = 0; i < base.size(); ++i) {
    Unit& output = OutputLayer(spec).units[i];
    output.bias = base[i];
    for (const Connection& connection : output.connections) output.bias += connection.weight;
  }
  return spec;
}

NetworkSpec WithLeavesFromZero(NetworkSpec spec) {
  LeafLayer(spec).offset = 1;
  for (Unit& output : OutputLayer(spec).units) {
    for (const Connection& connection : output.connections) output.bias -= connection.weight;
  }
  return spec;
}

NetworkSpec SoftStart(Tree tree, const TrainingSet& set, const Encoding& encoding, Scale output,
                      const SoftShape& shape) {
  const std::vector<double> base = SetLeafScores(tree, set, output, kLeafShare);
  NetworkSpec spec = Smooth(ToNetwork(tree, encoding), shape.contrast);
  spec.output = output;
  for (size_t i = 0; i < base.size(); ++i) OutputLayer(spec).units[i].bias = base[i];
  const std::vector<int> features = FreeSignals(encoding, set.trends, SplitLayer(spec));
  if (shape.free_splits) AddIdleConnections(SplitLayer(spec), features);
  if (shape.linear_term) {
    for (int feature = 0; feature < std::ssize(encoding.features); ++feature) {
      const Encoding::Signals& signals = encoding.features[feature];
      if (signals.score_per_effect != 0) {
        OutputLayer(spec).units[0].connections.push_back(
            {signals.effects.front(), (1 - kLeafShare) * signals.score_per_effect});
      }
      if (set.trends[feature] != Trend::kFree)
        AddIdleConnections(OutputLayer(spec), CurveSignals(signals));
    }
    AddIdleConnections(OutputLayer(spec), features);
  }
  for (Unit& unit : LeafLayer(spec).units) {
    unit.bias += shape.leaf_lift * static_cast<double>(unit.connections.size());
  }
  return spec;
}

NetworkSpec WithoutIdleConnections(NetworkSpec spec) {
  for (Layer& layer : spec.layers) {
    for (Unit& unit : layer.units) {
      std::erase_if(unit.connections, [](const Connection& link) { return link.weight == 0; });
    }
  }
  return spec;
}

}  // namespace nsnt
