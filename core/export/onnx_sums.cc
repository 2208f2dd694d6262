#include "core/export/onnx_sums.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <tuple>

#include "core/base/status_macros.h"
#include "core/export/limit.h"
#include "core/network/flat_network.h"

namespace nsnt {
namespace {

using Value = OnnxGraph::Value;
using Doubles = OnnxGraph::Doubles;
using Integers = OnnxGraph::Integers;

// The server's tanh is flat beyond this. The difference is tiny, but adds up over many leaves.
constexpr double kTanhLimit = 8;

// What Recoding::Apply makes of the cells.
Value RecodedCells(OnnxGraph& graph, const OnnxInputs& features, const Recoding& recoding) {
  if (recoding.IsEmpty()) return features.cells;
  const auto constant = [&](double value) { return graph.Constant(Doubles{value}); };
  std::vector<Value> columns;
  columns.reserve(features.codes.size() + recoding.Flags().size());
  for (int64_t feature = 0; feature < std::ssize(features.codes); ++feature) {
    columns.push_back(
        graph.Op("Gather", {features.cells, graph.Constant(Integers{feature})}, {{"axis", 1}}));
  }
  for (const Recoding::Flag& flag : recoding.Flags()) {
    const Value is_code = graph.Op("Equal", {columns[flag.feature], constant(flag.code)});
    columns.push_back(graph.Op("Cast", {is_code}, {{"to", OnnxGraph::kDouble}}));
  }
  for (const Recoding::Change& change : recoding.Changes()) {
    Value& column = columns[change.feature];
    for (const double code : change.codes) {
      column = graph.Op("Where", {graph.Op("Equal", {column, constant(code)}),
                                  constant(change.stand_in), column});
    }
    if (change.ranks.empty()) continue;
    Doubles ranks = change.ranks;
    ranks.insert(ranks.end(), {kMissing, kMissing});
    column = graph.Op("Gather", {graph.Constant(ranks), features.codes[change.feature]});
  }
  return graph.Op("Concat", columns, {{"axis", 1}});
}

// The network's inputs, and the column of zeros.
Value NetworkInputs(OnnxGraph& graph, const OnnxInputs& features, const NetworkSpec& spec) {
  Doubles centers;
  Doubles scales;
  for (const Scale& scale : spec.scales) {
    centers.push_back(scale.center);
    scales.push_back(scale.scale);
  }
  // The standardised cells, and then a column for each lookup.
  std::vector<Value> parts = {graph.Op(
      "Div",
      {graph.Op("Sub", {RecodedCells(graph, features, spec.recoding), graph.Constant(centers)}),
       graph.Constant(scales)})};

  const size_t count = spec.inputs.size() + 1;
  std::vector<Term> terms;
  Doubles starts(count, 0);
  Doubles lengths(count, 1);
  Doubles lowest(count, -kCellLimit);
  Doubles highest(count, kCellLimit);
  for (const Input& input : spec.inputs) {
    const size_t index = terms.size();
    Term& term = terms.emplace_back(Term{.feature = input.feature, .category = input.category});
    switch (input.kind) {
      case Input::Kind::kValue:
        break;
      case Input::Kind::kRamp:
        starts[index] = input.low;
        lengths[index] = input.high - input.low;
        lowest[index] = 0;
        highest[index] = 1;
        break;
      case Input::Kind::kCategory:
        term.kind = Term::Kind::kCategory;
        break;
      case Input::Kind::kMissing:
        term.kind = Term::Kind::kMissing;
        break;
      case Input::Kind::kLookup: {
        Doubles values(input.values.begin(), input.values.end());
        values.insert(values.end(), {0, 0});
        term.feature = static_cast<int>(spec.scales.size() + parts.size()) - 1;
        parts.push_back(
            graph.Op("Gather", {graph.Constant(values), features.codes[input.feature]}));
        lowest[index] = -HUGE_VAL;
        highest[index] = HUGE_VAL;
        break;
      }
    }
  }
  const Value standardized = graph.Op("Concat", parts, {{"axis", 1}});
  Value inputs = graph.Op("Sub", {TermInputs(graph, standardized, terms), graph.Constant(starts)});
  inputs = graph.Op("Div", {inputs, graph.Constant(lengths)});
  inputs = graph.Op("Max", {inputs, graph.Constant(lowest)});
  return graph.Op("Min", {inputs, graph.Constant(highest)});
}

// Each unit's u. One matrix product is fastest, but only where most of it would not be zeros.
absl::StatusOr<Value> UnitSums(OnnxGraph& graph, const Value& signals,
                               const std::vector<Unit>& units) {
  constexpr int64_t kMostEntriesPerConnection = 32;
  const int64_t count = std::ssize(units);
  int64_t connections = 0;
  int64_t first = INT64_MAX;
  int64_t end = 0;
  for (const Unit& unit : units) {
    connections += std::ssize(unit.connections);
    for (const Connection& connection : unit.connections) {
      first = std::min<int64_t>(first, connection.source);
      end = std::max<int64_t>(end, connection.source + 1);
    }
  }
  const int64_t signal_count = end - first;
  if (connections == 0 || signal_count * count > kMostEntriesPerConnection * connections) {
    return SumInOrder(graph, signals, units);
  }
  NSNT_RETURN_IF_ERROR(CheckExportSize(signal_count * count * sizeof(double)));
  Doubles weights(signal_count * count);
  Doubles biases;
  for (const Unit& unit : units) {
    for (const auto& [source, weight] : unit.connections) {
      weights[(source - first) * count + biases.size()] += weight;
    }
    biases.push_back(unit.bias);
  }
  const Value read =
      graph.Op("Slice", {signals, graph.Constant(Integers{first}), graph.Constant(Integers{end}),
                         graph.Constant(Integers{1})});
  const Value product = graph.Op("MatMul", {read, graph.Constant(weights, {signal_count, count})});
  return graph.Op("Add", {product, graph.Constant(biases)});
}

}  // namespace

Value TermInputs(OnnxGraph& graph, const Value& cells, std::span<const Term> terms) {
  // The input is `fill` for a missing cell, else the cell itself or its match with `category`.
  const size_t count = terms.size() + 1;
  Integers features(count, 0);
  Integers is_value(count, 0);
  Doubles categories(count, kMissing);
  Doubles fills(count, 0);
  std::vector<Doubles> filled_codes;  // The first of each term, the second of each, and so on.
  for (size_t i = 0; i < terms.size(); ++i) {
    features[i] = terms[i].feature;
    switch (terms[i].kind) {
      case Term::Kind::kValue:
        is_value[i] = 1;
        for (size_t place = 0; place < terms[i].codes.size(); ++place) {
          if (place == filled_codes.size()) filled_codes.emplace_back(count, kMissing);
          filled_codes[place][i] = terms[i].codes[place];
        }
        break;
      case Term::Kind::kCode:
        categories[i] = terms[i].codes.front();
        break;
      case Term::Kind::kCategory:
        categories[i] = terms[i].category;
        break;
      case Term::Kind::kMissing:
        break;
    }
    fills[i] = terms[i].Input(kMissing);
  }
  Value read = graph.Op("Gather", {cells, graph.Constant(features)}, {{"axis", 1}});
  for (const Doubles& codes : filled_codes) {
    read = graph.Op(
        "Where", {graph.Op("Equal", {read, graph.Constant(codes)}), graph.Constant(fills), read});
  }
  const Value matches = graph.Op("Cast", {graph.Op("Equal", {read, graph.Constant(categories)})},
                                 {{"to", OnnxGraph::kDouble}});
  const Value values = graph.Op("Cast", {graph.Constant(is_value)}, {{"to", OnnxGraph::kBool}});
  return graph.Op("Where", {graph.Op("IsNaN", {read}), graph.Constant(fills),
                            graph.Op("Where", {values, read, matches})});
}

absl::StatusOr<Value> SumInOrder(OnnxGraph& graph, const Value& matrix, std::span<const Unit> sums,
                                 const Value& group, int64_t width) {
  constexpr size_t kStepBytes = 256;  // Those of the operators, besides the constants.
  const auto lay_out = [&](const auto& entries) {
    if (group.empty()) return graph.Constant(entries);
    return graph.Op("Gather", {graph.Constant(entries, {std::ssize(sums) / width, width}), group});
  };
  size_t steps = 1;  // One at least, which gives the result its rows.
  Doubles biases;
  for (const Unit& sum : sums) {
    steps = std::max(steps, sum.connections.size());
    biases.push_back(sum.bias);
  }
  NSNT_RETURN_IF_ERROR(CheckExportSize(steps * (kStepBytes + sums.size() * 2 * sizeof(double))));
  Value total = lay_out(biases);
  for (size_t step = 0; step < steps; ++step) {
    Integers sources(sums.size(), 0);
    Doubles weights(sums.size(), 0);
    for (size_t i = 0; i < sums.size(); ++i) {
      if (step >= sums[i].connections.size()) continue;
      sources[i] = sums[i].connections[step].source;
      weights[i] = sums[i].connections[step].weight;
    }
    const Value read = graph.Op(group.empty() ? "Gather" : "GatherElements",
                                {matrix, lay_out(sources)}, {{"axis", 1}});
    total = graph.Op("Add", {total, graph.Op("Mul", {read, lay_out(weights)})});
  }
  return total;
}

absl::StatusOr<Value> SumFormulas(OnnxGraph& graph, const Value& cells,
                                  std::span<const Formula> formulas, const Value& group,
                                  int64_t width) {
  std::map<std::tuple<Term::Kind, int, int, double, Doubles>, int> columns;
  std::vector<Term> distinct;
  std::vector<Unit> sums;
  for (const Formula& formula : formulas) {
    Unit& sum = sums.emplace_back(Unit{.bias = formula.intercept});
    for (const Term& term : formula.terms) {
      const auto [column, added] =
          columns.try_emplace({term.kind, term.feature, term.category, term.fill, term.codes},
                              static_cast<int>(distinct.size()));
      if (added) distinct.push_back(term);
      sum.connections.push_back({.source = column->second, .weight = term.coefficient});
    }
  }
  return SumInOrder(graph, TermInputs(graph, cells, distinct), sums, group, width);
}

absl::StatusOr<Value> NetworkScores(OnnxGraph& graph, const OnnxInputs& features,
                                    const NetworkSpec& spec) {
  const auto constant = [&](double value) { return graph.Constant(Doubles{value}); };
  const int64_t inputs = std::ssize(spec.inputs);
  Value signals = NetworkInputs(graph, features, spec);
  Value outputs;
  for (Layer layer : spec.layers) {
    if (layer.units.empty()) continue;
    if (!outputs.empty()) signals = graph.Op("Concat", {signals, outputs}, {{"axis", 1}});
    for (Unit& unit : layer.units) {
      // The column of zeros lies between the inputs and the units.
      for (Connection& connection : unit.connections)
        connection.source += connection.source >= inputs;
    }
    NSNT_ASSIGN_OR_RETURN(outputs, UnitSums(graph, signals, layer.units));
    NSNT_RETURN_IF_ERROR(CheckExportSize(graph.ApproximateBytes()));
    if (layer.activation == Layer::Activation::kLinear) continue;
    outputs = graph.Op("Mul", {outputs, constant(layer.contrast)});
    outputs = graph.Op("Max", {outputs, constant(-kTanhLimit)});
    outputs = graph.Op("Min", {outputs, constant(kTanhLimit)});
    outputs = graph.Op("Add", {graph.Op("Tanh", {outputs}), constant(layer.offset)});
  }
  return graph.Op("Add", {graph.Op("Mul", {outputs, constant(spec.output.scale)}),
                          constant(spec.output.center)});
}

}  // namespace nsnt
