#include "core/network/to_network.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace nsnt {
namespace {

double Sign(bool right) { return right ? 1 : -1; }

void Connect(Unit& unit, int source, double weight) {
  if (source != Encoding::kNone) unit.connections.push_back({source, weight});
}

Unit AxisUnit(const Split& split, const Encoding& encoding) {
  const Encoding::Signals& signals = encoding.features[split.feature];
  const double threshold = encoding.Value(split.feature, split.threshold);
  Unit unit{.bias = -threshold};
  Connect(unit, signals.value, 1);
  // A missing cell's value signal is 0, so this weight carries it to its side of the threshold.
  const double margin = std::max(1.0, std::abs(threshold) / 8);
  Connect(unit, signals.missing, threshold + Sign(split.missing_right) * margin);
  return unit;
}

// A threshold on the categories' values. It makes the split exactly where the two sides' values do
// not overlap, as in a tree that was grown on them, and is otherwise only a start for training.
Unit LookupUnit(const Split& split, const Encoding& encoding) {
  const std::vector<float>& values = encoding.CategoryValues(split.feature);
  std::array<std::vector<double>, 2> sides;
  for (size_t i = 0; i < values.size(); ++i)
    sides[split.right_categories[i] ? 1 : 0].push_back(values[i]);
  if (sides[0].empty() || sides[1].empty()) return {};
  const auto mean = [](const std::vector<double>& side) {
    return std::reduce(side.begin(), side.end()) / static_cast<double>(side.size());
  };
  const bool rising = mean(sides[1]) >= mean(sides[0]);
  const double top_of_lower = std::ranges::max(sides[rising ? 0 : 1]);
  const double bottom_of_upper = std::ranges::min(sides[rising ? 1 : 0]);
  const double threshold = top_of_lower < bottom_of_upper
                               ? std::midpoint(top_of_lower, bottom_of_upper)
                               : std::midpoint(mean(sides[0]), mean(sides[1]));
  const Encoding::Signals& signals = encoding.features[split.feature];
  Unit unit{.bias = -Sign(rising) * threshold};
  Connect(unit, signals.effects.front(), Sign(rising));
  Connect(unit, signals.missing, Sign(split.missing_right) - unit.bias);
  return unit;
}

// An unseen category sets no indicator, so the bias alone routes it.
Unit CategoryUnit(const Split& split, const Encoding& encoding) {
  const Encoding::Signals& signals = encoding.features[split.feature];
  if (signals.first_category == Encoding::kNone) return LookupUnit(split, encoding);
  Unit unit{.bias = Sign(split.unseen_right) / 2};
  for (int category = 0; category < std::ssize(split.right_categories); ++category) {
    const double side = Sign(split.right_categories[category]);
    Connect(unit, signals.first_category + category, side - unit.bias);
  }
  Connect(unit, signals.missing, Sign(split.missing_right) - unit.bias);
  return unit;
}

// Connections follow the terms' order, so that the sums round alike.
Unit ObliqueUnit(const Split& split, const Encoding& encoding) {
  Unit unit{.bias = -split.threshold};
  for (const Term& term : split.terms) {
    const Encoding::Signals& signals = encoding.features[term.feature];
    switch (term.kind) {
      case Term::Kind::kCode:
        std::abort();  // A network grows from a tree over recoded features.
      case Term::Kind::kValue: {
        const Scale& scale = encoding.front.scales[term.feature];
        unit.bias += term.coefficient * scale.center;
        Connect(unit, signals.value, term.coefficient * scale.scale);
        Connect(unit, signals.missing, term.coefficient * (term.fill - scale.center));
        break;
      }
      case Term::Kind::kCategory:
        if (signals.first_category == Encoding::kNone) break;  // Training makes up for it.
        Connect(unit, signals.first_category + term.category, term.coefficient);
        break;
      case Term::Kind::kMissing:
        Connect(unit, signals.missing, term.coefficient);
        break;
    }
  }
  return unit;
}

Unit SplitUnit(const Split& split, const Encoding& encoding) {
  switch (split.kind) {
    case Split::Kind::kAxis:
      return AxisUnit(split, encoding);
    case Split::Kind::kCategory:
      return CategoryUnit(split, encoding);
    case Split::Kind::kOblique:
      return ObliqueUnit(split, encoding);
    case Split::Kind::kCode:
      std::abort();  // As for a term.
    case Split::Kind::kMissing:
      break;
  }
  Unit is_missing{.bias = -1};
  Connect(is_missing, encoding.features[split.feature].missing, 2);
  return is_missing;
}

// Its sum is 1/2 when every split agrees with the path, and -3/2 or less otherwise.
Unit LeafUnit(const Path& path, int first_split) {
  Unit unit{.bias = 0.5 - static_cast<double>(path.size())};
  for (const PathStep& step : path) Connect(unit, first_split + step.split, Sign(step.right));
  return unit;
}

}  // namespace

NetworkSpec ToNetwork(const Tree& tree, const Encoding& encoding) {
  const int first_split = encoding.SignalCount();
  const int first_leaf = first_split + tree.SplitCount();

  Layer splits{.activation = Layer::Activation::kStep};
  for (const Split& split : tree.splits) splits.units.push_back(SplitUnit(split, encoding));

  Layer leaves{.activation = Layer::Activation::kStep, .offset = 1};
  for (const Path& path : tree.Paths()) leaves.units.push_back(LeafUnit(path, first_split));

  Layer outputs{.units = std::vector<Unit>(tree.leaves.front().scores.size())};
  for (size_t score = 0; score < outputs.units.size(); ++score) {
    for (int leaf = 0; leaf < tree.LeafCount(); ++leaf) {
      Connect(outputs.units[score], first_leaf + leaf,
              tree.leaves[leaf].scores[score].intercept / 2);
    }
  }

  NetworkSpec spec = encoding.front;
  spec.layers.push_back(std::move(splits));
  spec.layers.push_back(std::move(leaves));
  spec.layers.push_back(std::move(outputs));
  return spec;
}

NetworkSpec Smooth(NetworkSpec spec, Contrast contrast) {
  SplitLayer(spec).activation = LeafLayer(spec).activation = Layer::Activation::kTanh;
  SplitLayer(spec).contrast = contrast.split;
  LeafLayer(spec).contrast = contrast.leaf;
  return spec;
}

}  // namespace nsnt
