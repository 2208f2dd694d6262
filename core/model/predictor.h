#ifndef NSNT_CORE_MODEL_PREDICTOR_H_
#define NSNT_CORE_MODEL_PREDICTOR_H_

#include <limits>
#include <memory>

#include "core/curve/scorecard.h"
#include "core/data/table.h"
#include "core/network/network.h"
#include "core/objective/objective.h"
#include "core/tree/router.h"
#include "core/tree/tree.h"

namespace nsnt {

// The function from a row to its scores, in one of three shapes: a tree, a tree plus the network
// grown from it, or a tree plus a scorecard's curves.
struct Predictor {
  Tree tree;
  // Where set, it gives the scores, and the tree (whose leaves are then empty) only the rules.
  std::shared_ptr<const Network> network;
  // Where set, its curves are added to the tree's leaves, which are then constants: their points.
  std::shared_ptr<const Scorecard> card;
  Objective objective;
  // The least score of a network or scorecard that predicts a number.
  double floor = -std::numeric_limits<double>::infinity();

  // Whether a row's rule and leaf alone, with the curves of a card, give its prediction.
  bool IsExact() const { return network == nullptr; }

  // The scores of every row, or of `rows`. A row's scores do not depend on the other rows.
  ScoreMatrix Scores(const Table& table) const;
  ScoreMatrix Scores(const Table& table, RowSpan rows) const;

  // The same scores, with each row's leaf.
  LeafAnswers LeavesAndScores(const Table& table, RowSpan rows) const;
};

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_PREDICTOR_H_
