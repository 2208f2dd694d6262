#ifndef NSNT_CORE_EXPORT_LIMIT_H_
#define NSNT_CORE_EXPORT_LIMIT_H_

#include <cstddef>

#include "absl/status/status.h"
#include "core/base/advice.h"

namespace nsnt {

// An export can be far larger than its model, so each checks its size in `bytes` as it grows.
inline absl::Status CheckExportSize(size_t bytes) {
  if (bytes <= size_t{256} << 20) return absl::OkStatus();
  return Advice("the export would be larger than 256 MiB; train a smaller model, as with ",
                Option("options.max_leaves"))
      .ToStatus(absl::StatusCode::kFailedPrecondition);
}

}  // namespace nsnt

#endif  // NSNT_CORE_EXPORT_LIMIT_H_
