#ifndef NSNT_SERVER_RUNTIME_TIME_SLICE_H_
#define NSNT_SERVER_RUNTIME_TIME_SLICE_H_

#include <chrono>
#include <cstddef>
#include <ctime>
#include <optional>

#include "absl/status/status.h"
#include "server/runtime/caller.h"

namespace nsnt::server {

// A request up to this size is first tried ahead of the long calls, within a slice of time.
inline constexpr size_t kSmallMessageBytes = 16 << 10;

// Returns work(job), where the job is cancelled once it has used its slice of this thread's time.
// Unset in that case: the work, which must have changed nothing, then belongs with the long calls.
template <typename Work>
std::optional<absl::Status> WithinTimeSlice(const Caller& caller, const Work& work) {
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kSlice(50);
  const auto thread_time = [] {
    timespec now = {};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
  };
  // The thread's clock takes a system call, so it is read only once the wall's has run as far.
  const auto earliest_end = Clock::now() + kSlice;
  const auto end = thread_time() + kSlice;
  bool over = false;
  Caller sliced = caller;
  sliced.cancelled = [&] {
    over = over || (Clock::now() > earliest_end && thread_time() > end);
    return over || caller.Cancelled();
  };
  absl::Status status = work(sliced);
  if (over && absl::IsCancelled(status)) return std::nullopt;
  return status;
}

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RUNTIME_TIME_SLICE_H_
