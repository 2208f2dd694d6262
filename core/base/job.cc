#include "core/base/job.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace nsnt {
namespace {

// The threads of one outermost ParallelFor, which the calls inside its tasks share. They are fresh
// rather than from a pool, so that they inherit the caller's low priority.
class Team {
 public:
  // The team that this thread works for, if any.
  static inline thread_local Team* current = nullptr;

  explicit Team(size_t threads) : most_workers_(threads - 1) { current = this; }
  Team(const Team&) = delete;

  ~Team() {
    current = nullptr;
    {
      const std::scoped_lock lock(mutex_);
      dismissed_ = true;
    }
    changed_.notify_all();
    for (std::thread& worker : workers_) worker.join();
  }

  void Run(size_t count, const std::function<void(size_t)>& task) {
    std::unique_lock lock(mutex_);
    for (size_t ready = idle_ + 1; ready < count && workers_.size() < most_workers_; ++ready) {
      workers_.emplace_back([this] { Work(); });
    }
    Loop loop{.task = task, .count = count, .order = loops_begun_++};
    loops_.push_back(&loop);
    changed_.notify_all();
    // It helps only later loops, as a task of an earlier one might wait for this call to return.
    WorkUntil([&] { return loop.next == loop.count && loop.running == 0; }, loop.order, lock);
    std::erase(loops_, &loop);
    if (loop.failure) std::rethrow_exception(loop.failure);
  }

 private:
  struct Loop {
    const std::function<void(size_t)>& task;
    size_t count = 0;
    size_t order = 0;  // How many loops began before it.
    size_t next = 0;
    size_t running = 0;
    std::exception_ptr failure;
  };

  void Work() {
    current = this;
    std::unique_lock lock(mutex_);
    WorkUntil([this] { return dismissed_; }, 0, lock);
  }

  // Takes tasks from the earliest loops first, since theirs are the largest.
  template <typename Done>
  void WorkUntil(const Done& done, size_t least_order, std::unique_lock<std::mutex>& lock) {
    while (!done()) {
      const auto open = std::ranges::find_if(loops_, [&](const Loop* loop) {
        return loop->order >= least_order && loop->next < loop->count;
      });
      if (open != loops_.end()) {
        RunNextTask(**open, lock);
        continue;
      }
      ++idle_;
      changed_.wait(lock);
      --idle_;
    }
  }

  void RunNextTask(Loop& loop, std::unique_lock<std::mutex>& lock) {
    const size_t index = loop.next++;
    ++loop.running;
    lock.unlock();
    std::exception_ptr failure;
    try {
      loop.task(index);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (failure) {
      loop.failure = std::move(failure);
      loop.next = loop.count;
    }
    if (--loop.running == 0 && loop.next == loop.count) changed_.notify_all();
  }

  const size_t most_workers_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::thread> workers_;
  std::vector<Loop*> loops_;  // The earliest first.
  size_t loops_begun_ = 0;
  size_t idle_ = 0;
  bool dismissed_ = false;
};

}  // namespace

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

void Job::ParallelFor(size_t count, const std::function<void(size_t)>& task) const {
  if (threads <= 1 || count <= 1) {
    for (size_t index = 0; index < count; ++index) task(index);
  } else if (Team::current != nullptr) {
    Team::current->Run(count, task);
  } else {
    Team(threads).Run(count, task);
  }
}

}  // namespace nsnt
