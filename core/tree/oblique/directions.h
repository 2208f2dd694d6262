// The three ways to find the direction of an oblique split.
#ifndef NSNT_CORE_TREE_OBLIQUE_DIRECTIONS_H_
#define NSNT_CORE_TREE_OBLIQUE_DIRECTIONS_H_

#include <vector>

#include "core/base/random.h"
#include "core/data/table.h"
#include "core/tree/oblique/criterion.h"
#include "core/tree/oblique/oblique.h"
#include "core/tree/tree.h"

namespace nsnt {

// The weighted sum of some of `terms` with the highest gain after the price of its terms, or an
// empty sum if none is found. Its terms are in order of influence, and the first has the
// coefficient 1. Local search also starts from the sum `start`.
std::vector<Term> FindDirection(const Table& table, const std::vector<Term>& terms,
                                const ObliqueCriterion& criterion, const std::vector<Term>& start,
                                const ObliqueSettings& settings, Random& random);

}  // namespace nsnt

#endif  // NSNT_CORE_TREE_OBLIQUE_DIRECTIONS_H_
