#ifndef NSNT_SERVER_RUNTIME_PACE_H_
#define NSNT_SERVER_RUNTIME_PACE_H_

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <functional>
#include <mutex>
#include <optional>
#include <utility>

namespace nsnt::server {

// How well one caller keeps up while the server waits for it to send or to read. Thread-safe.
class Pace {
 public:
  using Seconds = std::chrono::duration<double>;

  // `cut_off` ends the call or connection. It may be called after this object is gone.
  explicit Pace(std::function<void()> cut) : cut_off(std::move(cut)) {}

  // `unseen_bytes` may be on their way before any of them shows, as in a message that arrives
  // whole.
  void BeginWait(size_t unseen_bytes = 0) {
    const std::lock_guard lock(mutex_);
    grace_ = Seconds(unseen_bytes / kLeastBytesPerSecond);
    waiting_since_ = Clock::now();
  }

  // The bytes that were moved pay for the wait, at a rate that any real network reaches.
  void EndWait(size_t bytes) {
    const std::lock_guard lock(mutex_);
    if (waiting_since_) debt_ += Clock::now() - *waiting_since_;
    debt_ = std::max(Seconds(0), debt_ - Seconds(bytes / kLeastBytesPerSecond));
    waiting_since_.reset();
  }

  void Forgive() {
    const std::lock_guard lock(mutex_);
    debt_ = {};
    waiting_since_.reset();
  }

  // How far the caller is behind; zero while it is the server's turn.
  Seconds Arrears() const {
    const std::lock_guard lock(mutex_);
    return waiting_since_ ? debt_ + Seconds(Clock::now() - *waiting_since_) - grace_ : Seconds(0);
  }

  const std::function<void()> cut_off;

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr double kLeastBytesPerSecond = 16 << 10;

  mutable std::mutex mutex_;
  Seconds debt_{};
  Seconds grace_{};
  std::optional<Clock::time_point> waiting_since_;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RUNTIME_PACE_H_
