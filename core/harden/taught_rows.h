// What a hardened tree learns from: real and extra rows, labelled by the teacher.
#ifndef NSNT_CORE_HARDEN_TAUGHT_ROWS_H_
#define NSNT_CORE_HARDEN_TAUGHT_ROWS_H_

#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/base/random.h"
#include "core/data/table.h"
#include "core/harden/harden.h"
#include "core/network/spec.h"
#include "core/objective/objective.h"
#include "core/tree/tree.h"

namespace nsnt::hardening {

struct TaughtRows {
  const Schema& schema;
  Objective objective;
  Table table;      // The real rows in random order, then the extra rows.
  RowList sources;  // Each real row's index in the dataset.
  // The teacher's scores, standardised by `score_scale` to lie in [-1, 1].
  ScoreMatrix scores;
  Scale score_scale;
  std::vector<double> weights;  // How much each row's squared error counts: above 0, at most 1.
  std::vector<int> features;    // Those that splits may test. On a wide table, the most telling.
  std::vector<Term> terms;      // Those that formulas may use, without coefficients.

  bool IsReal(RowIndex row) const { return row < sources.size(); }
  // The real row that `row` is, or was made from.
  RowIndex Origin(RowIndex row) const { return row % sources.size(); }

  std::vector<double> WeightsOf(RowSpan rows) const;
  std::vector<double> ScoresOf(RowSpan rows, size_t score) const;
};

// The data of `set` must outlive the result. Fails only when cancelled.
absl::StatusOr<TaughtRows> TeachRows(const TrainingSet& set, const Teacher& teacher, Random random,
                                     const Job& job);

}  // namespace nsnt::hardening

#endif  // NSNT_CORE_HARDEN_TAUGHT_ROWS_H_
