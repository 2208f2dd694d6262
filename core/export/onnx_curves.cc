#include "core/export/onnx_curves.h"

#include <vector>

#include "core/base/status_macros.h"
#include "core/export/limit.h"

namespace nsnt {
namespace {

using Value = OnnxGraph::Value;
using Doubles = OnnxGraph::Doubles;
using Integers = OnnxGraph::Integers;

// A column of points, from a column of category codes.
Value CategoryPoints(OnnxGraph& graph, const Value& codes, const Curve& curve) {
  Doubles points = curve.category_points;
  points.insert(points.end(), {curve.missing_points, curve.unseen_points});
  return graph.Op("Gather", {graph.Constant(points), codes});
}

// A column of points, from a column of numbers. A row's piece is the count of the knots at or below
// its number, so the first and last pieces are the flat ends.
Value NumberPoints(OnnxGraph& graph, const Value& cells, const Curve& curve) {
  const std::vector<Curve::Knot>& knots = curve.knots;
  Doubles starts = {knots.front().at};
  Doubles bases = {knots.front().points};
  Doubles slopes = {0};
  for (size_t i = 0; i < knots.size(); ++i) {
    const double width = i + 1 < knots.size() ? knots[i + 1].at - knots[i].at : 0;
    starts.push_back(knots[i].at);
    bases.push_back(knots[i].points);
    slopes.push_back(width > 0 ? (knots[i + 1].points - knots[i].points) / width : 0);
  }
  const auto constant = [&](double value) { return graph.Constant(Doubles{value}); };
  const Value passed = graph.Op("GreaterOrEqual",
                                {cells, graph.Constant(Doubles(starts.begin() + 1, starts.end()))});
  const Value piece = graph.Op(
      "ReduceSum",
      {graph.Op("Cast", {passed}, {{"to", OnnxGraph::kInteger}}), graph.Constant(Integers{1})});
  const auto of_piece = [&](const Doubles& entries) {
    return graph.Op("Gather", {graph.Constant(entries), piece});
  };
  // Held within the knots, a number's distance from its piece's start cannot overflow.
  Value points = graph.Op("Max", {cells, constant(starts.front())});
  points = graph.Op("Min", {points, constant(starts.back())});
  points = graph.Op("Sub", {points, of_piece(starts)});
  points = graph.Op("Mul", {points, of_piece(slopes)});
  points = graph.Op("Add", {points, of_piece(bases)});
  for (const Curve::Knot& code : curve.codes) {
    points = graph.Op(
        "Where", {graph.Op("Equal", {cells, constant(code.at)}), constant(code.points), points});
  }
  const Value missing = graph.Op("IsNaN", {cells});
  return graph.Op("Where", {missing, constant(curve.missing_points), points});
}

}  // namespace

absl::StatusOr<Value> AddCurves(OnnxGraph& graph, const OnnxInputs& inputs, const Value& rules,
                                const Predictor& predictor, Value scores) {
  const Scorecard& card = predictor.shape->Curves();
  for (size_t index = 0; index < card.items.size(); ++index) {
    const Scorecard::Item& item = card.items[index];
    const bool categorical = item.curves.front().knots.empty();
    const Value column =
        categorical ? inputs.codes[item.feature]
                    : graph.Op("Gather", {inputs.cells, graph.Constant(Integers{item.feature})},
                               {{"axis", 1}});
    std::vector<Value> points;
    points.reserve(item.curves.size());
    for (const Curve& curve : item.curves) {
      points.push_back((categorical ? CategoryPoints : NumberPoints)(graph, column, curve));
    }
    Doubles weights;
    weights.reserve(card.weights.size());
    for (const std::vector<double>& rule : card.weights) weights.push_back(rule[index]);
    const Value weight =
        graph.Op("Gather", {graph.Constant(weights, {std::ssize(weights), 1}), rules});
    const Value curves = graph.Op("Concat", points, {{"axis", 1}});
    Value term = graph.Op("Mul", {weight, curves});
    if (predictor.scale) {  // WholePoints. Not every runtime has Floor for doubles.
      term = graph.Op("Round", {graph.Op("Add", {term, graph.Constant(Doubles{kHalfSlack})})});
    }
    scores = graph.Op("Add", {scores, term});
    NSNT_RETURN_IF_ERROR(CheckExportSize(graph.ApproximateBytes()));
  }
  return scores;
}

}  // namespace nsnt
