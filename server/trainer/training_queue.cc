#include "server/trainer/training_queue.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/base/status_macros.h"

namespace nsnt::server {

// A job does not say when it is cancelled, so a wait asks this often.
constexpr std::chrono::milliseconds kQueuePoll(20);

RunPtr TrainingQueue::FindLocked(const std::string& name, const std::string& request_id) const {
  if (request_id.empty()) return nullptr;
  const auto found = std::ranges::find_if(runs_, [&](const RunPtr& run) {
    return run->name == name && run->request_id == request_id && !run->cancelled;
  });
  return found == runs_.end() ? nullptr : *found;
}

RunPtr TrainingQueue::Find(const std::string& name, const std::string& request_id) {
  const std::lock_guard lock(mutex_);
  return FindLocked(name, request_id);
}

RunPtr TrainingQueue::Join(const RunPtr& run) {
  const std::lock_guard lock(mutex_);
  const RunPtr earlier = FindLocked(run->name, run->request_id);
  return earlier ? earlier : runs_.emplace_back(run);
}

absl::Status TrainingQueue::AwaitTurn(const RunPtr& run, const Job& job) {
  std::unique_lock lock(mutex_);
  while (std::cmp_greater_equal(std::ranges::find(runs_, run) - runs_.begin(), at_once_)) {
    NSNT_RETURN_IF_ERROR(job.Check());
    ended_.wait_for(lock, kQueuePoll);
  }
  return job.Check();
}

void TrainingQueue::Report(TrainingRun& run, std::string_view stage, double fraction) {
  const std::lock_guard lock(mutex_);
  run.stage = stage;
  run.fraction = fraction;
}

void TrainingQueue::End(const RunPtr& run, const absl::Status& outcome) {
  const std::lock_guard lock(mutex_);
  run->outcome = outcome;
  std::erase(runs_, run);
  ended_.notify_all();
}

absl::Status TrainingQueue::Follow(const TrainingRun& run, const Job& job) {
  for (std::pair<std::string, double> told;;) {
    NSNT_RETURN_IF_ERROR(job.Check());
    std::unique_lock lock(mutex_);
    if (ended_.wait_for(lock, kQueuePoll, [&] { return run.outcome.has_value(); })) {
      return *run.outcome;
    }
    const std::pair now(run.stage, run.fraction);
    lock.unlock();
    if (std::exchange(told, now) != now) job.Report(now.first, now.second);
  }
}

}  // namespace nsnt::server
