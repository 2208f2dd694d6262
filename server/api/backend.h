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
#include "server/runtime/budget.h"
#include "server/runtime/caller.h"
#include "server/runtime/log.h"
#include "server/runtime/tokens.h"
#include "server/runtime/work_queue.h"
#include "server/store/store.h"
#include "server/trainer/training_queue.h"

namespace nsnt::server {

// The most that one message of a stream or a listing holds: under gRPC's default of 4 MiB.
inline constexpr size_t kReplyBytes = 3 << 20;

// A request up to this size counts as a short call, unless more is known of it.
inline constexpr size_t kSmallMessageBytes = 16 << 10;

// What every port of one server shares. Each member is thread-safe.
struct Backend {
  Backend(Config settings, Tokens accepted, std::unique_ptr<Store> opened,
          std::unique_ptr<DecisionLog> log = nullptr);

  // UNAVAILABLE, with a cause that anyone may be told, while the server cannot answer rows.
  absl::Status Readiness() const {
    if (stopping) return absl::UnavailableError("the server is stopping");
    return decisions ? decisions->Health() : absl::OkStatus();
  }

  WorkQueue& PoolFor(size_t request_bytes) {
    return request_bytes <= kSmallMessageBytes ? short_calls : long_calls;
  }

  // The limits for a reader of rows, which holds them on `lease`.
  TableLimits ReaderLimits(Lease& lease) const;

  const Config config;
  const Tokens tokens;
  const std::unique_ptr<Store> store;
  const std::unique_ptr<DecisionLog> decisions;  // Null unless it is turned on.
  Metrics metrics;
  // Set when the server starts to drain: it is unready, and training gives up.
  std::atomic<bool> stopping = false;

  Budget memory;  // Bytes, for whatever grows with a request or a reply, and for workers.
  Budget training_places;
  Budget upload_places;
  TrainingQueue trainings;

  // The two pools that compute, of which the second has a lower priority.
  WorkQueue short_calls;
  WorkQueue long_calls;
  // Threads for calls that wait instead: for a training, or for the store's lock and disk.
  WorkQueue waiting_calls;
};

absl::Status CheckRequestId(const std::string& id);

void Identify(const VersionFacts& facts, v1::ModelVersion& version);

// Runs `operation`, which returns a Status, so that an exception fails one call and not the server.
template <typename Operation>
absl::Status Guarded(const Operation& operation) {
  try {
    return operation();
  } catch (const std::bad_alloc&) {
    Log(Level::kError, "out_of_memory");
    return absl::ResourceExhaustedError("the server has run out of memory; try again later");
  } catch (const std::exception& error) {
    Log(Level::kError, "internal_error");
    return absl::InternalError(error.what());
  }
}

}  // namespace nsnt::server

#endif  // NSNT_SERVER_API_BACKEND_H_
