#include "server/runtime/work_queue.h"

#include <sys/resource.h>

#include <utility>

namespace nsnt::server {

WorkQueue::WorkQueue(int threads, size_t capacity, int niceness) : capacity_(capacity) {
  for (int i = 0; i < threads; ++i) {
    threads_.emplace_back([this, niceness] {
      // On Linux this is the priority of the calling thread alone.
      setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + niceness);
      while (const std::function<void()> task = Take()) task();
    });
  }
}

WorkQueue::~WorkQueue() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

absl::Status WorkQueue::Submit(const void* owner, std::function<void()> task) {
  {
    const std::lock_guard lock(mutex_);
    if (tasks_.size() >= capacity_) {
      return absl::ResourceExhaustedError(
          "too many calls are waiting; try again later (the server's --max-queued-calls)");
    }
    tasks_.push_back({owner, std::move(task)});
  }
  changed_.notify_one();
  return absl::OkStatus();
}

bool WorkQueue::Withdraw(const void* owner) {
  const std::lock_guard lock(mutex_);
  return std::erase_if(tasks_, [owner](const Task& task) { return task.owner == owner; }) > 0;
}

std::function<void()> WorkQueue::Take() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return closed_ || !tasks_.empty(); });
  if (tasks_.empty()) return nullptr;
  std::function<void()> task = std::move(tasks_.front().run);
  tasks_.pop_front();
  return task;
}

}  // namespace nsnt::server
