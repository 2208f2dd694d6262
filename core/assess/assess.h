#ifndef NSNT_CORE_ASSESS_ASSESS_H_
#define NSNT_CORE_ASSESS_ASSESS_H_

#include <optional>

#include "absl/status/statusor.h"
#include "core/assess/cutoff.h"
#include "core/base/job.h"
#include "core/data/labelled_table.h"
#include "core/model/model.h"
#include "nsnt/v1/assessment.pb.h"

namespace nsnt {

// A model, and rows that were read by its schema.
struct ModelOnTable {
  const Model& model;
  const LabelledTable& table;
};

struct AssessOptions {
  std::optional<ModelOnTable> against;  // It passed CheckComparable, and has the same table.
  CutoffAim cutoff;                     // It is empty, or passed CheckAim.
};

struct Assessed {
  v1::Scores scores;
  v1::Assessment assessment;
};

// Everything that Evaluate says of a model.
absl::StatusOr<Assessed> Assess(ModelOnTable subject, const AssessOptions& options, const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_ASSESS_ASSESS_H_
