// The invariants that prediction, explanation and export rely on. A broken one is INVALID_ARGUMENT.
#ifndef NSNT_CORE_MODEL_CHECK_H_
#define NSNT_CORE_MODEL_CHECK_H_

#include "absl/status/status.h"
#include "core/model/model.h"

namespace nsnt {

// Checks all but the schema, which FromProto does.
absl::Status CheckModel(const Model& model);

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_CHECK_H_
