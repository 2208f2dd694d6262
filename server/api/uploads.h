// Operations that take their input in parts. Call Add for each message, then Finish once, on a
// thread of FinishQueue. Discard one after an error.
#ifndef NSNT_SERVER_API_UPLOADS_H_
#define NSNT_SERVER_API_UPLOADS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "server/api/backend.h"

namespace nsnt::server {

// Holds one upload to its share of the server: a place, memory, and a number of bytes.
class Upload {
 protected:
  Upload(Backend& backend, const Caller& caller)
      : backend_(backend),
        caller_(caller),
        upload_place_(backend.upload_places, caller.idle),
        memory_(backend.memory, caller.idle) {}

  absl::Status Count(const google::protobuf::Message& message);
  bool IsFirstMessage() const { return messages_ == 1; }
  absl::Status CheckStarted() const;

  Backend& backend_;
  const Caller& caller_;
  Lease upload_place_;
  Lease memory_;

 private:
  int64_t messages_ = 0;
  int64_t bytes_ = 0;
};

class Import : Upload {
 public:
  using Request = v1::ImportModelRequest;

  Import(Backend& backend, const Caller& caller) : Upload(backend, caller) {}

  absl::Status Add(const Request& request);
  WorkQueue& FinishQueue() const { return backend_.waiting_calls; }
  absl::StatusOr<v1::ImportModelResponse> Finish(const Job& job);

 private:
  absl::StatusOr<std::shared_ptr<const Model>> Build() const;

  std::string name_;
  std::string file_;
  std::optional<v1::OutsideTree> tree_;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_API_UPLOADS_H_
