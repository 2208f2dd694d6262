#ifndef NSNT_SERVER_RUNTIME_WORK_QUEUE_H_
#define NSNT_SERVER_RUNTIME_WORK_QUEUE_H_

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/status/status.h"

namespace nsnt::server {

// Threads that run tasks in the order given. Thread-safe. The destructor runs waiting tasks.
class WorkQueue {
 public:
  // Starts up to `threads` threads as tasks need them, `niceness` below the process's priority. At
  // most `capacity` tasks wait.
  WorkQueue(size_t threads, size_t capacity, int niceness = 0)
      : most_threads_(threads), capacity_(capacity), niceness_(niceness) {}
  ~WorkQueue();

  // RESOURCE_EXHAUSTED when full. `task` must not throw. `owner` has one task waiting at most.
  absl::Status Submit(const void* owner, std::function<void()> task);

  // Drops the task of `owner` if it has not started, and says whether it did.
  bool Withdraw(const void* owner);

 private:
  struct Task {
    const void* owner;
    std::function<void()> run;
  };

  // Waits for a task; empty once the queue is closed and drained.
  std::function<void()> Take();

  const size_t most_threads_;
  const size_t capacity_;
  const int niceness_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> tasks_;
  size_t idle_threads_ = 0;
  bool closed_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RUNTIME_WORK_QUEUE_H_
