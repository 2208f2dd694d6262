#include "server/http/connection.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <chrono>

namespace nsnt::server {
namespace {

constexpr timeval kStallLimit = {.tv_sec = 10};
constexpr int kIdleMilliseconds = 75'000;  // Outlasts the 60 seconds that proxies commonly wait.
constexpr int kPollMilliseconds = 200;

BIO* OpenBio(int socket, SSL_CTX* tls) {
  BIO* const plain = BIO_new_socket(socket, BIO_NOCLOSE);
  return tls == nullptr ? plain : BIO_push(BIO_new_ssl(tls, /*client=*/0), plain);
}

}  // namespace

Connection::Connection(int socket, SSL_CTX* tls, Pace& pace)
    : socket_(socket), pace_(pace), bio_(OpenBio(socket, tls), BIO_free_all) {
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    setsockopt(socket, SOL_SOCKET, option, &kStallLimit, sizeof kStallLimit);
  }
}

bool Connection::AwaitRequest(const std::function<bool()>& give_way) {
  head_.emplace();
  bool ready = !unread_.empty() || BIO_pending(bio_.get()) > 0;
  pace_.BeginWait();
  for (int waited = 0; !ready && waited < kIdleMilliseconds; waited += kPollMilliseconds) {
    ready = Poll(POLLIN, kPollMilliseconds);
    if (give_way()) break;
  }
  pace_.Forgive();
  return ready;
}

bool Connection::CallerHasGone() const { return Poll(POLLRDHUP, 0); }

void Connection::Linger() {
  BIO_ssl_shutdown(bio_.get());
  shutdown(socket_, SHUT_WR);
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  while (std::chrono::steady_clock::now() < end && Poll(POLLIN, kPollMilliseconds)) {
    if (recv(socket_, buffer_.data(), buffer_.size(), 0) <= 0) break;
  }
}

ssize_t Connection::read(char* bytes, size_t size) {
  if (allowance_ == 0) return -1;
  if (unread_.empty()) {
    pace_.BeginWait();
    const int got = BIO_read(bio_.get(), buffer_.data(), static_cast<int>(buffer_.size()));
    pace_.EndWait(std::max(got, 0));
    if (got <= 0) return -1;
    unread_ = {buffer_.data(), static_cast<size_t>(got)};
  }
  const size_t count = unread_.copy(bytes, std::min(size, allowance_));
  if (head_) head_->append(bytes, count);
  unread_.remove_prefix(count);
  allowance_ -= count;
  return static_cast<ssize_t>(count);
}

ssize_t Connection::write(const char* bytes, size_t size) {
  for (size_t done = 0, count = 0; done < size; done += count) {
    constexpr size_t kMostAtOnce = 64 << 10;
    pace_.BeginWait();
    const int sent =
        BIO_write_ex(bio_.get(), bytes + done, std::min(size - done, kMostAtOnce), &count);
    pace_.EndWait(count);
    if (sent != 1) return -1;
  }
  return static_cast<ssize_t>(size);
}

bool Connection::Poll(short events, int milliseconds) const {
  pollfd watched = {.fd = socket_, .events = events};
  return poll(&watched, 1, milliseconds) > 0;
}

}  // namespace nsnt::server
