#ifndef NSNT_CORE_MODEL_PREDICTOR_H_
#define NSNT_CORE_MODEL_PREDICTOR_H_

#include <limits>
#include <memory>
#include <optional>
#include <set>

#include "core/data/table.h"
#include "core/model/point_scale.h"
#include "core/model/shape.h"
#include "core/objective/objective.h"
#include "core/tree/router.h"
#include "core/tree/tree.h"

namespace nsnt {

// The function from a row to its scores.
struct Predictor {
  Tree tree;
  std::shared_ptr<const Shape> shape = TreeShape();  // Never null.
  Objective objective;
  // The least score of a network or scorecard that predicts a number.
  double floor = -std::numeric_limits<double>::infinity();
  // Where set, this is a scorecard whose leaves and curves hold whole points. Its scores are still
  // log-odds: those that the scale gives to a row's sum of points.
  std::optional<PointScale> scale;

  // What a weighted curve adds to a row's sum, and the score that such a sum gives.
  double Addend(double term) const { return scale ? WholePoints(term) : term; }
  double ScoreOfSum(double sum) const { return scale ? scale->LogOdds(sum) : sum; }

  // Whether a row's rule and leaf alone, with the curves of a card, give its prediction.
  bool IsExact() const { return shape->IsExact(); }

  // Whether all the rows of `leaf` get the same scores.
  bool IsConstantIn(int leaf) const;

  // The scores of every row, or of `rows`. A row's scores do not depend on the other rows.
  ScoreMatrix Scores(const Table& table) const;
  ScoreMatrix Scores(const Table& table, RowSpan rows) const;

  // The same scores, with each row's leaf.
  LeafAnswers LeavesAndScores(const Table& table, RowSpan rows) const;
};

// The features that a tree or a scorecard reads.
std::set<int> FeaturesInUse(const Predictor& predictor);

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_PREDICTOR_H_
