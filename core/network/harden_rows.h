// Extra rows for a teacher to label, so that a tree learns from more rows than the table has.
#ifndef NSNT_CORE_NETWORK_HARDEN_ROWS_H_
#define NSNT_CORE_NETWORK_HARDEN_ROWS_H_

#include <cstddef>

#include "core/base/job.h"
#include "core/base/random.h"
#include "core/data/table.h"

namespace nsnt {

// Appends `count` rows to `table`, which has n > 0. The i-th is row i % n with each feature moved a
// random step toward or away from one of that row's nearest neighbours or, now and then, any row.
// Numbers stay in their range and whole numbers whole; a category or a gap is taken from one of the
// two rows. May append fewer once cancelled.
void AppendExtraRows(const Schema& schema, size_t count, Random random, const Job& job,
                     Table& table);

}  // namespace nsnt

#endif  // NSNT_CORE_NETWORK_HARDEN_ROWS_H_
