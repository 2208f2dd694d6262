#include "server/runtime/work_queue.h"

#include <system_error>
#include <utility>

#include "server/runtime/linux.h"

namespace nsnt::server {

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
    if (idle_threads_ <= tasks_.size() && threads_.size() < most_threads_) {
      try {
        threads_.emplace_back([this] {
          LowerPriority(0, niceness_);
          while (const std::function<void()> next = Take()) next();
        });
      } catch (const std::system_error&) {
        if (threads_.empty())
          return absl::ResourceExhaustedError("the server cannot start a thread");
      }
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
  ++idle_threads_;
  changed_.wait(lock, [this] { return closed_ || !tasks_.empty(); });
  --idle_threads_;
  if (tasks_.empty()) return nullptr;
  std::function<void()> task = std::move(tasks_.front().run);
  tasks_.pop_front();
  return task;
}

}  // namespace nsnt::server
