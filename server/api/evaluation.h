#ifndef NSNT_SERVER_API_EVALUATION_H_
#define NSNT_SERVER_API_EVALUATION_H_

#include <optional>

#include "server/api/uploads.h"

namespace nsnt::server {

// Evaluate, as an upload.
class Evaluation : Upload {
 public:
  using Request = v1::EvaluateRequest;

  Evaluation(Backend& backend, const Caller& caller) : Upload(backend, caller) {}

  absl::Status Add(const Request& request);
  WorkQueue& FinishQueue() const { return backend_.workers; }
  absl::StatusOr<v1::EvaluateResponse> Finish(const Job& job);

 private:
  ServedPtr served_;
  v1::ReadOptions read_;
  std::optional<LabelledReader> reader_;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_API_EVALUATION_H_
