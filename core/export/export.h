// A model in forms that other tools read; docs/export.md describes each. A model that a form cannot
// hold is FAILED_PRECONDITION, with the reason.
#ifndef NSNT_CORE_EXPORT_EXPORT_H_
#define NSNT_CORE_EXPORT_EXPORT_H_

#include <string>

#include "absl/status/statusor.h"
#include "core/explain/reasons.h"
#include "core/model/model.h"
#include "nsnt/v1/explanation.pb.h"

namespace nsnt {

// The stored version that an exported file says it came from. The name has no line break.
struct Provenance {
  std::string name;
  int version = 0;
  std::string hash;
};

// An ONNX model with an input for each feature.
absl::StatusOr<std::string> ExportOnnx(const Model& model, const Provenance& source = {});

// One SELECT over a table named input. Not for a network. Only a scorecard can give reasons.
absl::StatusOr<std::string> ExportSql(const Model& model, const Provenance& source = {},
                                      v1::SqlDialect dialect = v1::SQL_DIALECT_SQLITE,
                                      const ReasonPlan& reasons = {});

}  // namespace nsnt

#endif  // NSNT_CORE_EXPORT_EXPORT_H_
