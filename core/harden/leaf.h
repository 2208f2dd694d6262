// The formulas in a hardened tree's leaves.
#ifndef NSNT_CORE_HARDEN_LEAF_H_
#define NSNT_CORE_HARDEN_LEAF_H_

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/data/table.h"
#include "core/harden/taught_rows.h"
#include "core/tree/tree.h"

namespace nsnt::hardening {

// A formula of at most `max_terms` terms for each score, fitted to `rows` of `taught`, some of
// them real, and clamped to their range. Its numbers are as short as its error allows. Fails only
// when cancelled.
absl::StatusOr<Leaf> FitLeaf(const TaughtRows& taught, RowSpan rows, int max_terms, const Job& job);

}  // namespace nsnt::hardening

#endif  // NSNT_CORE_HARDEN_LEAF_H_
