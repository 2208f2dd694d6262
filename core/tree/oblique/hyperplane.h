// Turns a direction into the rounded split that is stored and printed.
#ifndef NSNT_CORE_TREE_OBLIQUE_HYPERPLANE_H_
#define NSNT_CORE_TREE_OBLIQUE_HYPERPLANE_H_

#include <optional>
#include <vector>

#include "core/base/random.h"
#include "core/data/table.h"
#include "core/tree/oblique/criterion.h"
#include "core/tree/oblique/oblique.h"
#include "core/tree/tree.h"

namespace nsnt {

struct Hyperplane {
  Split split;  // Oblique, or axis-aligned if it reads just one numeric feature.
  double gain = 0;
  bool reversed = false;  // As in Gap.
};

// Finds the oblique splits of one tree, one after another.
class HyperplaneSearch {
 public:
  // `data` must outlive the search.
  HyperplaneSearch(const Dataset& data, RowSpan rows, const ObliqueSettings& settings);

  // A split for `criterion` that reads two or more features, or one number. `rival` is the split to
  // beat.
  std::optional<Hyperplane> Find(const ObliqueCriterion& criterion, const Split& rival);

 private:
  // `criterion` with the weight of one half of the rows moved onto the other.
  ObliqueCriterion OnHalf(ObliqueCriterion criterion, bool direction_half) const;

  const Table& table_;
  ObliqueSettings settings_;
  Random random_;
  std::vector<Term> terms_;              // Every input that a sum may read.
  std::vector<bool> in_direction_half_;  // By row; only with a separate sample.
};

// The gain that a further term must bring at a node that holds `rows`.
double TermPrice(const Dataset& data, RowSpan rows);

// `gain` less the price of each term of `split` after the first.
double Worth(const Split& split, double gain, const ObliqueCriterion& criterion);

}  // namespace nsnt

#endif  // NSNT_CORE_TREE_OBLIQUE_HYPERPLANE_H_
