#ifndef NSNT_CORE_EXPORT_SQL_REASONS_H_
#define NSNT_CORE_EXPORT_SQL_REASONS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/explain/reasons.h"
#include "core/export/sql_query.h"
#include "core/model/model.h"

namespace nsnt {

// Adds the steps that find a scorecard's reasons to `query`, and returns their outputs. `rule` is
// the column of rule ids. Where `plan` names no class, the column `label` has each row's index.
absl::StatusOr<std::vector<std::string>> ReasonOutputs(const Model& model, const ReasonPlan& plan,
                                                       const std::string& rule,
                                                       const std::string& label, SqlQuery& query);

}  // namespace nsnt

#endif  // NSNT_CORE_EXPORT_SQL_REASONS_H_
