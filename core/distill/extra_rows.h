// Extra rows for a teacher to label, so that its pupil learns from more rows than the table has.
#ifndef NSNT_CORE_DISTILL_EXTRA_ROWS_H_
#define NSNT_CORE_DISTILL_EXTRA_ROWS_H_

#include <cstddef>

#include "core/base/job.h"
#include "core/base/random.h"
#include "core/data/table.h"

namespace nsnt {

// How far extra rows go from the real ones. The defaults suit formulas, which need to see the edges
// of the data and each feature's own effect. A shorter reach spends a network's units where rows
// are.
struct Reach {
  size_t neighbours = 20;
  // A number moves this share of the way to the other row.
  double least_step = -0.5;
  double most_step = 1.25;
  double stray_share = 0.15;  // Of cells, which move toward any row at all.
  // A category that only one row has is made unseen this often, as it would be without that row.
  double unseen_share = 0;
};

// Appends `count` rows to `table`, which has n > 0. The i-th is row i % n with each feature moved a
// random step toward or away from one of that row's nearest neighbours or, now and then, any row.
// Numbers stay in their range and whole numbers whole; a category or a gap is taken from one of the
// two rows. May append fewer once cancelled.
void AppendExtraRows(const Schema& schema, size_t count, Random random, const Job& job,
                     Table& table, const Reach& reach = {});

}  // namespace nsnt

#endif  // NSNT_CORE_DISTILL_EXTRA_ROWS_H_
