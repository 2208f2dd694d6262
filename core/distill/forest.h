#ifndef NSNT_CORE_DISTILL_FOREST_H_
#define NSNT_CORE_DISTILL_FOREST_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/base/random.h"
#include "core/data/table.h"
#include "core/objective/objective.h"
#include "core/tree/tree.h"

namespace nsnt {

// The mean of extremely randomised trees (see random_tree.h). It only ever teaches, and
// is never stored or served.
class Forest {
 public:
  // Grows `trees` trees on `rows`, each split chosen among `feature_share` of the features. Fails
  // only when cancelled.
  static absl::StatusOr<Forest> Grow(const Dataset& data, RowSpan rows, int trees,
                                     double feature_share, Random random, const Job& job);

  // The predicted number, or each class's share, for `rows`.
  ScoreMatrix Outputs(const Table& table, RowSpan rows) const;

 private:
  struct Member {
    Tree tree;  // With its leaves emptied into `means`, which is far smaller.
    ScoreMatrix means;
  };

  std::vector<Member> members_;
};

}  // namespace nsnt

#endif  // NSNT_CORE_DISTILL_FOREST_H_
