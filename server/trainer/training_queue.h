#ifndef NSNT_SERVER_TRAINER_TRAINING_QUEUE_H_
#define NSNT_SERVER_TRAINER_TRAINING_QUEUE_H_

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "core/base/job.h"

namespace nsnt::server {

// A training whose tables have arrived.
struct TrainingRun {
  TrainingRun(std::string model_name, std::string id, std::string digest)
      : name(std::move(model_name)), request_id(std::move(id)), request_digest(std::move(digest)) {}

  const std::string name;
  const std::string request_id;  // May be empty.
  const std::string request_digest;
  std::atomic<bool> cancelled = false;

  // Only the queue touches these.
  std::string stage;
  double fraction = 0;
  std::optional<absl::Status> outcome;
};
using RunPtr = std::shared_ptr<TrainingRun>;

// The runs that are waiting or in progress, in order of arrival. Thread-safe.
class TrainingQueue {
 public:
  explicit TrainingQueue(size_t at_once) : at_once_(at_once) {}

  // The run under this id, unless it has been cancelled; else null.
  RunPtr Find(const std::string& name, const std::string& request_id);

  // Returns the run that already has the id of `run`. If none has, this adds and returns `run`,
  // for which the caller must then call End.
  RunPtr Join(const RunPtr& run);

  absl::Status AwaitTurn(const RunPtr& run, const Job& job);
  void Report(TrainingRun& run, std::string_view stage, double fraction);
  void End(const RunPtr& run, const absl::Status& outcome);

  // Passes the progress of another call's run to `job`, and returns its outcome.
  absl::Status Follow(const TrainingRun& run, const Job& job);

 private:
  RunPtr FindLocked(const std::string& name, const std::string& request_id) const;

  const size_t at_once_;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::vector<RunPtr> runs_;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_TRAINER_TRAINING_QUEUE_H_
