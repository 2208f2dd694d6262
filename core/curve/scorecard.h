#ifndef NSNT_CORE_CURVE_SCORECARD_H_
#define NSNT_CORE_CURVE_SCORECARD_H_

#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/curve/curve.h"
#include "core/data/table.h"
#include "core/objective/score_matrix.h"

namespace nsnt {

// The curves that all the rules of a scorecard share. A row's score is its rule's points, and then,
// added in the order of `items`, each item's weight in that rule times its curve at the row's cell.
struct Scorecard {
  struct Item {
    int feature = 0;
    // One for each score. Training centres them, so that an average row gets about nothing.
    std::vector<Curve> curves;
  };

  std::vector<Item> items;  // In the order of their features, each at most once.
  // For each rule, each item's weight: never negative, and 1 for all but a few.
  std::vector<std::vector<double>> weights;

  // Takes a feature's weighted curve at some rows, from the place `first` in a list of them.
  using TermSink = absl::FunctionRef<void(int feature, size_t first, std::span<const double>)>;

  // Gives `use` each item's term of one score at each of `rows`, whose rules are given. A row's
  // items come in their order.
  void ForEachTerm(size_t score, const Table& table, RowSpan rows, std::span<const int> rules,
                   TermSink use) const;

  // Adds the weighted curves to `scores`, which holds the points of `rules`: each of `rows` has
  // one.
  void AddCurves(const Table& table, RowSpan rows, std::span<const int> rules,
                 ScoreMatrix& scores) const;
};

}  // namespace nsnt

#endif  // NSNT_CORE_CURVE_SCORECARD_H_
