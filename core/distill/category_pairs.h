#ifndef NSNT_CORE_DISTILL_CATEGORY_PAIRS_H_
#define NSNT_CORE_DISTILL_CATEGORY_PAIRS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/base/job.h"
#include "core/curve/additive.h"

namespace nsnt {

// Two categorical inputs read as one, with a category for each combination seen in training.
struct CategoryPair {
  size_t first = 0;
  size_t second = 0;
  absl::flat_hash_map<uint64_t, uint32_t> combinations;

  // The pair's bins, given those of the single inputs. A new combination counts as missing.
  AdditiveInput Bin(std::span<const AdditiveInput> inputs) const;
};

struct PairSearch {
  size_t most_columns = 14;  // Those with the most categories are tried with each other.
  // One of the two has at least this many. Trees find the interactions of smaller columns unaided.
  size_t least_categories = 18;
  size_t most_pairs = 16;
  // Rows of one combination must share their errors by this many standard errors.
  double least_evidence = 3;
};

// The pairs of categorical `inputs` that explain most of what `scores`, an additive fit to the rows
// of `set`, leaves unexplained. Their combinations are those among `all_rows`.
std::vector<CategoryPair> FindPairs(std::span<const AdditiveInput> inputs, const TrainingSet& set,
                                    const ScoreMatrix& scores, RowSpan all_rows,
                                    const PairSearch& search, const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_DISTILL_CATEGORY_PAIRS_H_
