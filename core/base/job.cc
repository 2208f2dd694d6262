#include "core/base/job.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "core/base/refusable.h"

namespace nsnt {

absl::Status Job::Check() const {
  return Cancelled() ? absl::CancelledError("the work was cancelled") : absl::OkStatus();
}

void Job::Report(std::string_view stage, double fraction) const {
  if (on_progress) on_progress(stage, fraction);
}

Job Job::Part(double from, double to) const {
  Job part = *this;
  part.on_progress = [whole = *this, from, to](std::string_view stage, double fraction) {
    whole.Report(stage, from + fraction * (to - from));
  };
  return part;
}

// Fresh threads rather than a pool: they inherit the caller's low priority, and an exception such
// as std::bad_alloc reaches the caller.
void Job::ParallelFor(size_t count, const std::function<void(size_t)>& task) const {
  std::atomic<size_t> next = 0;
  const auto work = [&, inherited = Refusable::Now()] {
    const Refusable refusable(inherited);
    for (size_t index = next++; index < count; index = next++) task(index);
  };
  std::vector<std::future<void>> others;
  for (size_t i = 1; i < std::min<size_t>(count, threads); ++i) {
    others.push_back(std::async(std::launch::async, work));
  }
  work();
  for (std::future<void>& other : others) other.get();
}

}  // namespace nsnt
