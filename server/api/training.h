#ifndef NSNT_SERVER_API_TRAINING_H_
#define NSNT_SERVER_API_TRAINING_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "server/api/uploads.h"
#include "server/trainer/request_digest.h"
#include "server/trainer/worker.h"

namespace nsnt::server {

// Train, as an upload. With a request id, Finish goes on after its job is cancelled, so that a
// repeat of the request can follow the run or find its version.
class Training : Upload {
 public:
  using Request = v1::TrainRequest;

  Training(Backend& backend, const Caller& caller)
      : Upload(backend, caller), training_place_(backend.training_places, caller.idle) {}
  ~Training() { DropWorker(); }

  absl::Status Add(const Request& request);
  WorkQueue& FinishQueue() const { return backend_.waiting_calls; }
  absl::StatusOr<v1::TrainResponse> Finish(const Job& job);

 private:
  absl::Status Start(const Request& first);
  absl::StatusOr<ServedPtr> Obtain(const Job& job);
  absl::StatusOr<ServedPtr> Lead(const RunPtr& run, const Job& caller);
  absl::StatusOr<ServedPtr> TrainAndSave(const Job& job);
  FactsPtr FindSaved() const;
  absl::Status CheckSameRequest(const std::string& earlier_digest) const;
  void DropWorker();

  std::string name_;
  Stamp stamp_;
  std::optional<RequestDigest> digest_;  // Set if the request has an id.
  RunPtr earlier_;                       // The run of another call that this one repeats.
  Lease training_place_;
  std::optional<Worker> worker_;  // Unset for a repeat.
  bool queued_ = false;           // As the metrics count it.
};

// NOT_FOUND unless that training is waiting or running on this server.
absl::StatusOr<v1::CancelTrainingResponse> CancelTraining(Backend& backend,
                                                          const v1::CancelTrainingRequest& request);

}  // namespace nsnt::server

#endif  // NSNT_SERVER_API_TRAINING_H_
