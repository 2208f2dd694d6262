#ifndef NSNT_CORE_PRESENT_REPORT_H_
#define NSNT_CORE_PRESENT_REPORT_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/base/job.h"
#include "core/export/export.h"
#include "core/model/model.h"
#include "core/present/assessment_text.h"

namespace nsnt {

// One self-contained HTML page for a validator to file. `saved` is when the version was stored, and
// `evaluated` may be null. The same arguments always give the same page.
absl::StatusOr<std::string> ExportReport(const Model& model, const Provenance& source,
                                         absl::Time saved, const Evaluated* evaluated = nullptr,
                                         const Job& job = {});

}  // namespace nsnt

#endif  // NSNT_CORE_PRESENT_REPORT_H_
