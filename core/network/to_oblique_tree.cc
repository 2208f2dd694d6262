#include "core/network/to_oblique_tree.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"

namespace nsnt {
namespace {

struct StepUnit {
  const Unit* unit;
  double offset;
};

int64_t InputsRead(const NetworkSpec& spec, const Unit& unit) {
  return std::ranges::count_if(unit.connections, [&](const Connection& connection) {
    return connection.source < std::ssize(spec.inputs);
  });
}

absl::Status CheckSteps(const NetworkSpec& spec) {
  const auto is_ramp = [](const Input& input) { return input.kind == Input::Kind::kRamp; };
  const auto is_step = [](const Layer& layer) {
    return layer.activation == Layer::Activation::kStep;
  };
  if (spec.layers.empty() || std::ranges::any_of(spec.inputs, is_ramp) ||
      !std::all_of(spec.layers.begin(), spec.layers.end() - 1, is_step)) {
    return absl::InvalidArgumentError(
        "only a network whose hidden units are all steps, on inputs without curves, is a tree");
  }
  return absl::OkStatus();
}

absl::Status CheckSize(const NetworkSpec& spec, const std::vector<StepUnit>& steps) {
  int64_t leaves = 1;
  int64_t terms = 0;
  for (const StepUnit& step : steps) {
    const int64_t inputs = InputsRead(spec, *step.unit);
    terms += leaves * inputs;
    if (inputs > 0) leaves *= 2;
    if (leaves > kMostConvertedLeaves) break;
  }
  for (const Unit& unit : spec.layers.back().units) terms += leaves * (1 + InputsRead(spec, unit));
  if (leaves <= kMostConvertedLeaves && terms <= kMostConvertedTerms) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "the tree would have more than ", kMostConvertedLeaves, " leaves or ", kMostConvertedTerms,
      " terms, as each unit that reads an input doubles it; use fewer such units"));
}

// The sum of `unit` as a formula over the features, where the hidden units give `steps`.
Formula Fold(const NetworkSpec& spec, const Unit& unit, const std::vector<double>& steps) {
  Formula sum;
  for (const auto& [source, weight] : unit.connections) {
    if (source >= std::ssize(spec.inputs)) {
      sum.intercept += weight * steps[source - spec.inputs.size()];
      continue;
    }
    const Input& input = spec.inputs[source];
    Term term{.feature = input.feature, .coefficient = weight};
    if (input.kind == Input::Kind::kValue) {
      const Scale& scale = spec.scales[input.feature];
      term.coefficient /= scale.scale;
      term.fill = scale.center;
      sum.intercept -= term.coefficient * scale.center;
    } else if (input.kind == Input::Kind::kCategory) {
      term.kind = Term::Kind::kCategory;
      term.category = input.category;
    } else {
      term.kind = Term::Kind::kMissing;
    }
    sum.terms.push_back(term);
  }
  sum.intercept += unit.bias;
  return sum;
}

Leaf OutputLeaf(const NetworkSpec& spec, const std::vector<double>& steps) {
  Leaf leaf;
  for (const Unit& unit : spec.layers.back().units) {
    Formula& score = leaf.scores.emplace_back(Fold(spec, unit, steps));
    score.intercept = spec.output.center + spec.output.scale * score.intercept;
    for (Term& term : score.terms) term.coefficient *= spec.output.scale;
  }
  return leaf;
}

// Adds the subtree for the rows on which the first units give `values`, and returns its root.
NodeId Unfold(const NetworkSpec& spec, const std::vector<StepUnit>& steps,
              std::vector<double> values, Tree& tree) {
  while (values.size() < steps.size()) {
    const StepUnit& step = steps[values.size()];
    Formula sum = Fold(spec, *step.unit, values);
    if (sum.terms.empty()) {
      values.push_back((sum.intercept >= 0 ? 1 : -1) + step.offset);
      continue;
    }
    const NodeId split = tree.SplitCount();
    tree.splits.push_back({.kind = Split::Kind::kOblique,
                           .threshold = -sum.intercept,
                           .terms = std::move(sum.terms)});
    tree.children.emplace_back();
    values.push_back(-1 + step.offset);
    const NodeId left = Unfold(spec, steps, values, tree);
    values.back() = 1 + step.offset;
    const NodeId right = Unfold(spec, steps, std::move(values), tree);
    tree.children[split] = {left, right};
    return split;
  }
  tree.leaves.push_back(OutputLeaf(spec, values));
  return LeafNode(tree.LeafCount() - 1);
}

}  // namespace

absl::StatusOr<Tree> ToObliqueTree(const NetworkSpec& spec) {
  NSNT_RETURN_IF_ERROR(CheckSteps(spec));
  std::vector<StepUnit> steps;
  for (size_t layer = 0; layer + 1 < spec.layers.size(); ++layer) {
    for (const Unit& unit : spec.layers[layer].units) {
      steps.push_back({&unit, spec.layers[layer].offset});
    }
  }
  NSNT_RETURN_IF_ERROR(CheckSize(spec, steps));
  Tree tree{.leaves = {}};
  Unfold(spec, steps, {}, tree);
  return tree;
}

}  // namespace nsnt
