#include "core/model/shape.h"

#include <cmath>
#include <initializer_list>

#include "core/model/predictor.h"

namespace nsnt {
namespace {

// Keeps printed scores short, and moves a prediction by 0.005% at most. It never reverses an order.
double ToFourPlaces(double score) { return std::round(score * 1e4) / 1e4 + 0; }

}  // namespace

const Scorecard& Shape::Curves() const {
  static const Scorecard& none = *new Scorecard;
  return none;
}

LeafAnswers Shape::Evaluate(const Tree& tree, const Table& table, RowSpan rows) const {
  return EvaluateLeaves(tree, table, rows);
}

ScoreMatrix Shape::Scores(const Tree& tree, const Table& table, RowSpan rows) const {
  return Evaluate(tree, table, rows).scores;
}

int64_t Shape::ParameterCount(const Tree& tree) const {
  int64_t count = 0;
  for (const Split& split : tree.splits) count += 1 + std::ssize(split.terms);
  for (const Leaf& leaf : tree.leaves) {
    for (const Formula& formula : leaf.scores) count += 1 + std::ssize(formula.terms);
  }
  return count;
}

Predictor Shape::Shifted(const Predictor& predictor, double shift) const {
  Predictor shifted = predictor;
  for (Leaf& leaf : shifted.tree.leaves) {
    Formula& formula = leaf.scores[0];
    for (double* number : {&formula.intercept, &formula.lower, &formula.upper})
      *number = ToFourPlaces(*number + shift);
  }
  return shifted;
}

Predictor Shape::OnlyLeaf(const Predictor& predictor, int leaf) const {
  return {.tree = {.leaves = {predictor.tree.leaves[leaf]}},
          .shape = predictor.shape,
          .objective = predictor.objective,
          .floor = predictor.floor,
          .scale = predictor.scale};
}

}  // namespace nsnt
