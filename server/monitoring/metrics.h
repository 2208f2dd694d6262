// The server's Prometheus metrics; docs/operations.md lists them. No label comes from a caller.
#ifndef NSNT_SERVER_MONITORING_METRICS_H_
#define NSNT_SERVER_MONITORING_METRICS_H_

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/status.h"
#include "server/store/store.h"

namespace prometheus {
class Counter;
class Histogram;
}  // namespace prometheus

namespace nsnt::server {

class Metrics;
// The series of one method, looked up once so that a call pays only for the increments.
class MethodMetrics {
 public:
  MethodMetrics(Metrics& metrics, std::string protocol, std::string method);

 private:
  friend class CallTimer;
  static constexpr size_t kStatusCodes = 17;

  prometheus::Counter& CallsWith(absl::StatusCode code);

  Metrics& metrics_;
  const std::string protocol_;
  const std::string method_;
  prometheus::Histogram& seconds_;
  std::array<std::atomic<prometheus::Counter*>, kStatusCodes> calls_ = {};
};

// Times one call, and counts it as in flight until destroyed. A stopping server waits for it.
class CallTimer {
 public:
  explicit CallTimer(MethodMetrics& method);
  CallTimer(const CallTimer&) = delete;
  ~CallTimer();

  // Counts the call and its duration. Call it once, before the caller can see the outcome.
  void Record(absl::StatusCode code);

 private:
  MethodMetrics& method_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// Thread-safe.
class Metrics {
 public:
  // Each scrape reads the models' series from `store`, which must outlive this.
  Metrics(const Store& store, int64_t max_memory);
  ~Metrics();

  // Every series, in Prometheus's text format.
  std::string Text() const;

  // Call it once for each method, at start-up. `protocol` is "grpc" or "http".
  MethodMetrics& AddMethod(const std::string& protocol, const std::string& method);

  void SetReady(bool ready);
  void AddTrainings(int waiting, int running);
  void RecordTraining(absl::StatusCode code, double seconds);

  int64_t CallsStarted() const { return calls_started_; }
  int64_t CallsInFlight() const { return calls_in_flight_; }

 private:
  friend class CallTimer;
  friend class MethodMetrics;
  struct Series;

  const Store& store_;
  const int64_t max_memory_;
  std::atomic<int64_t> calls_started_ = 0;
  std::atomic<int64_t> calls_in_flight_ = 0;
  std::unique_ptr<Series> series_;
  std::mutex methods_mutex_;
  std::list<MethodMetrics> methods_;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_MONITORING_METRICS_H_
