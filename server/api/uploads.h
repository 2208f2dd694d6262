// Operations that take their input in parts. Call Add for each message, then Finish once, on a
// thread of FinishQueue. Discard one after an error.
#ifndef NSNT_SERVER_API_UPLOADS_H_
#define NSNT_SERVER_API_UPLOADS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/read/reader.h"
#include "core/train/train.h"
#include "server/api/backend.h"

namespace nsnt::server {

// Holds one upload to its share of the server: a slot, and a number of bytes.
class Upload {
 protected:
  Upload(Backend& backend, const Caller& caller) : backend_(backend), caller_(caller) {}

  absl::Status TakeUploadSlot();
  absl::Status Count(const google::protobuf::Message& message);
  bool IsFirstMessage() const { return messages_ == 1; }
  absl::Status CheckStarted() const;

  Backend& backend_;
  const Caller& caller_;
  Slots::Slot slot_;

 private:
  int64_t messages_ = 0;
  int64_t bytes_ = 0;
};

class Training : Upload {
 public:
  using Request = v1::TrainRequest;

  Training(Backend& backend, const Caller& caller) : Upload(backend, caller) {}
  ~Training();

  absl::Status Add(const Request& request);
  WorkQueue& FinishQueue() const { return reader_ ? backend_.trainers : backend_.workers; }
  absl::StatusOr<v1::TrainResponse> Finish(const Job& job);

 private:
  absl::Status Start(const Request& first);
  absl::Status CheckNotStopping() const;
  absl::StatusOr<ServedPtr> RunAndRecord(const Job& job);
  absl::StatusOr<ServedPtr> Run(const Job& caller);

  Request settings_;  // The first message, without its data.
  TrainSettings train_settings_;
  ServedPtr start_;
  ServedPtr saved_;                       // Set from the start for a retry.
  std::optional<TrainingReader> reader_;  // Set while the run counts as queued.
};

class Import : Upload {
 public:
  using Request = v1::ImportModelRequest;

  Import(Backend& backend, const Caller& caller) : Upload(backend, caller) {}

  absl::Status Add(const Request& request);
  WorkQueue& FinishQueue() const { return backend_.writer; }
  absl::StatusOr<v1::ImportModelResponse> Finish(const Job& job);

 private:
  absl::StatusOr<std::shared_ptr<const Model>> Build() const;

  std::string name_;
  std::string file_;
  std::optional<v1::OutsideTree> tree_;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_API_UPLOADS_H_
