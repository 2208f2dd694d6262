#ifndef NSNT_SERVER_API_REVISIONS_H_
#define NSNT_SERVER_API_REVISIONS_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/read/reader.h"
#include "server/api/uploads.h"

namespace nsnt::server {

// Revise, as an upload.
class Revising : Upload {
 public:
  using Request = v1::ReviseRequest;

  Revising(Backend& backend, const Caller& caller) : Upload(backend, caller) {}

  absl::Status Add(const Request& request);
  WorkQueue& FinishQueue() const { return reader_ ? backend_.long_calls : backend_.waiting_calls; }
  absl::StatusOr<v1::ReviseResponse> Finish(const Job& job);

 private:
  absl::Status Start(const Request& first);

  ServedPtr parent_;
  Request first_;  // Without its card and data.
  std::string card_;
  std::optional<LabelledReader> reader_;  // Once there is data.
};

// Waits for the disk.
absl::StatusOr<v1::SetThresholdResponse> SetThreshold(Backend& backend,
                                                      const v1::SetThresholdRequest& request,
                                                      const Caller& caller);

}  // namespace nsnt::server

#endif  // NSNT_SERVER_API_REVISIONS_H_
