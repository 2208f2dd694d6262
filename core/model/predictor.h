#ifndef NSNT_CORE_MODEL_PREDICTOR_H_
#define NSNT_CORE_MODEL_PREDICTOR_H_

#include <memory>

#include "core/data/table.h"
#include "core/network/network.h"
#include "core/objective/objective.h"
#include "core/tree/tree.h"

namespace nsnt {

// The function from a row to its scores, in one of the two shapes: a tree, or a tree plus the
// network grown from it.
struct Predictor {
  Tree tree;
  // Where set, it gives the scores, and the tree (whose leaves are then empty) only the rules.
  std::shared_ptr<const Network> network;
  Objective objective;

  // Whether a row's rule and leaf alone give its prediction.
  bool IsExact() const { return network == nullptr; }

  // The scores of every row, or of `rows`. A row's scores do not depend on the other rows.
  ScoreMatrix Scores(const Table& table) const;
  ScoreMatrix Scores(const Table& table, RowSpan rows) const;
};

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_PREDICTOR_H_
