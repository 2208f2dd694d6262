#ifndef NSNT_SERVER_API_THRESHOLD_H_
#define NSNT_SERVER_API_THRESHOLD_H_

#include "absl/status/statusor.h"
#include "server/api/backend.h"

namespace nsnt::server {

// Waits for the disk.
absl::StatusOr<v1::SetThresholdResponse> SetThreshold(Backend& backend,
                                                      const v1::SetThresholdRequest& request,
                                                      const Caller& caller);

}  // namespace nsnt::server

#endif  // NSNT_SERVER_API_THRESHOLD_H_
