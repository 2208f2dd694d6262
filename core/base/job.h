#ifndef NSNT_CORE_BASE_JOB_H_
#define NSNT_CORE_BASE_JOB_H_

#include <cstddef>
#include <functional>
#include <string_view>

#include "absl/status/status.h"

namespace nsnt {

// The caller's hold on a long computation. The default runs on one thread, to the end, silently.
// Both callbacks may be called from several threads at once.
struct Job {
  // Threads that the work may use. Results never depend on it.
  int threads = 1;
  // Polled often; once it returns true it must go on doing so.
  std::function<bool()> cancelled;
  // Told the current stage and the share of this job that is done.
  std::function<void(std::string_view stage, double fraction)> on_progress;

  bool Cancelled() const { return cancelled && cancelled(); }

  // CANCELLED once the caller has given up, else OK.
  absl::Status Check() const;

  void Report(std::string_view stage, double fraction) const;

  // This job, with its progress from 0 to 1 mapped onto `from` to `to`.
  Job Part(double from, double to) const;

  // This job without progress, for a task inside ParallelFor.
  Job Silent() const { return {.threads = threads, .cancelled = cancelled}; }

  // This job on one thread and without progress.
  Job Subtask() const { return {.cancelled = cancelled}; }

  // Runs task(0) .. task(count - 1) on up to `threads` threads, started in that order, and waits.
  // Tasks write to separate places, so that the result does not depend on the schedule. It starts
  // threads, so a task should be worth 100 microseconds or more. Called from a task, it shares the
  // threads of the outer call, which join in as they run out of work. If a task throws, no more are
  // started, and the exception reaches the caller.
  void ParallelFor(size_t count, const std::function<void(size_t)>& task) const;
};

}  // namespace nsnt

#endif  // NSNT_CORE_BASE_JOB_H_
