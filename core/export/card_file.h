// The card file: a scorecard as one CSV table. docs/revising.md describes it.
#ifndef NSNT_CORE_EXPORT_CARD_FILE_H_
#define NSNT_CORE_EXPORT_CARD_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "core/export/card_sheet.h"
#include "core/read/table_limits.h"
#include "nsnt/v1/data.pb.h"

namespace nsnt {

// FAILED_PRECONDITION for a model that has no sheet.
absl::StatusOr<std::string> ExportCard(const Model& model);

// Reads an edited file of `model` into a sound sheet. INVALID_ARGUMENT names the line at fault. If
// it is `for_refit`, a line that is not held may lack points.
absl::StatusOr<CardSheet> ReadCard(std::string bytes, const Model& model, bool for_refit,
                                   const v1::ReadOptions& read, const TableLimits& limits);

}  // namespace nsnt

#endif  // NSNT_CORE_EXPORT_CARD_FILE_H_
