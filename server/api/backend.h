// The operations in this folder work on request messages and know nothing of gRPC or HTTP. A
// transport checks the token, times the call, picks a thread and calls one of them.
#ifndef NSNT_SERVER_API_BACKEND_H_
#define NSNT_SERVER_API_BACKEND_H_

#include <atomic>
#include <exception>
#include <memory>
#include <new>
#include <string>

#include "absl/status/status.h"
#include "nsnt/v1/service.pb.h"
#include "server/config.h"
#include "server/decisions/decision_log.h"
#include "server/monitoring/metrics.h"
#include "server/runtime/caller.h"
#include "server/runtime/log.h"
#include "server/runtime/memory.h"
#include "server/runtime/slots.h"
#include "server/runtime/tokens.h"
#include "server/runtime/work_queue.h"
#include "server/store/store.h"

namespace nsnt::server {

// The most that one message of a stream or a listing holds: under gRPC's default of 4 MiB.
inline constexpr size_t kReplyBytes = 3 << 20;

// What every port of one server shares. Each member is thread-safe.
struct Backend {
  Backend(Config settings, Tokens accepted, std::unique_ptr<Store> opened,
          std::unique_ptr<DecisionLog> log = nullptr);

  // UNAVAILABLE, with a cause that anyone may be told, while the server cannot answer rows.
  absl::Status Readiness() const {
    if (stopping) return absl::UnavailableError("the server is stopping");
    return decisions ? decisions->Health() : absl::OkStatus();
  }

  const Config config;
  const Tokens tokens;
  const std::unique_ptr<Store> store;
  const std::unique_ptr<DecisionLog> decisions;  // Null unless it is turned on.
  Metrics metrics;
  // Set when the server starts to drain: it is unready, and training gives up.
  std::atomic<bool> stopping = false;

  Slots training_slots;
  Slots upload_slots;
  Slots memory_holders;  // Every call. Those that have stalled are cut off when memory is short.
  WorkQueue trainers;    // At the lowest priority.
  WorkQueue writer;      // Other changes to the store, which may wait for the disk.
  WorkQueue deleter;     // Deletions, which may first search the decision log.
  WorkQueue workers;     // Long calls, at a low priority.
  WorkQueue express;     // Small gRPC calls, each for a slice of time.
};

absl::Status CheckRequestId(const std::string& id);

void Identify(const ServedModel& served, v1::ModelVersion& version);

// Runs `operation`, which returns a Status, so that an exception fails one call and not the server.
template <typename Operation>
absl::Status Guarded(const Operation& operation) {
  try {
    return operation();
  } catch (const std::bad_alloc&) {
    Log(Level::kError, "out_of_memory");
    return OutOfMemory();
  } catch (const std::exception& error) {
    Log(Level::kError, "internal_error");
    return absl::InternalError(error.what());
  }
}

}  // namespace nsnt::server

#endif  // NSNT_SERVER_API_BACKEND_H_
