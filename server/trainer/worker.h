#ifndef NSNT_SERVER_TRAINER_WORKER_H_
#define NSNT_SERVER_TRAINER_WORKER_H_

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "server/runtime/budget.h"
#include "server/runtime/files.h"
#include "server/trainer/channel.h"
#include "server/trainer/trainer.h"

namespace nsnt::server {

// A Trainer in a process of its own, which is this program started again. Whatever ends that
// process fails only the call in progress. Discard the worker after an error; that kills it.
//
// The process works only while a call here waits for it. The call measures its resident memory,
// and fails once the budget refuses that much. A limit on the address space would also count what
// is reserved and never used, and no sanitizer can run under one.
class Worker {
 public:
  Worker(Budget& memory, const IdleTimer* holder) : budget_(memory), memory_(memory, holder) {}
  ~Worker();

  // `start` may be null. The process runs `niceness` below this one.
  absl::Status Start(const TrainerSettings& settings, const Model* start, int niceness,
                     const Job& job);
  absl::Status Add(const v1::TrainRequest& part, const Job& job);
  absl::StatusOr<std::shared_ptr<const Model>> Finish(const Job& job);

  int64_t PeakBytes() const { return peak_bytes_; }

  // What the processes of all workers held when they were last measured.
  static int64_t TotalBytes() { return total_bytes_; }

 private:
  absl::Status Spawn();
  Channel ChannelFor(const Job& job);
  absl::StatusOr<Frame> Ask(Frame::Kind kind, std::string_view bytes, const Job& job);
  absl::Status AwaitExit();

  static inline std::atomic<int64_t> total_bytes_ = 0;

  Budget& budget_;
  Lease memory_;
  std::optional<Descriptor> socket_;
  pid_t process_ = 0;  // 0 once it has been waited for.
  int64_t bytes_ = 0;
  int64_t peak_bytes_ = 0;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_TRAINER_WORKER_H_
