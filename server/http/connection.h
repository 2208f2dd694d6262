#ifndef NSNT_SERVER_HTTP_CONNECTION_H_
#define NSNT_SERVER_HTTP_CONNECTION_H_

#include <httplib.h>
#include <openssl/ssl.h>

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "server/runtime/pace.h"

namespace nsnt::server {

// One caller's socket, in plain text or TLS. It stands in for httplib's own streams, which read
// headers of any length and cannot tell that a caller has gone or that the server is stopping.
class Connection final : public httplib::Stream {
 public:
  // Does not own `socket`. `tls` is null for plain text. Every wait is told to `pace`.
  Connection(int socket, SSL_CTX* tls, Pace& pace);

  // Waits for the first byte of a request. False if none comes soon, or when told to give way.
  bool AwaitRequest(const std::function<bool()>& give_way);

  // The bytes read since AwaitRequest, which are then no longer kept.
  std::string TakeHead() { return *std::exchange(head_, std::nullopt); }

  // Reading fails after this many more bytes.
  void Allow(size_t bytes) { allowance_ = bytes; }

  bool CallerHasGone() const;

  // Ends the sending, then discards input for a moment: closing a socket with unread input would
  // reset it, and the caller could lose the reply.
  void Linger();

  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }
  ssize_t read(char* bytes, size_t size) override;
  ssize_t write(const char* bytes, size_t size) override;
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  // httplib only checks the number, and refuses one that select() could not take.
  socket_t socket() const override { return 0; }

 private:
  bool Poll(short events, int milliseconds) const;

  const int socket_;
  Pace& pace_;
  std::optional<std::string> head_;
  std::unique_ptr<BIO, decltype(&BIO_free_all)> bio_;
  size_t allowance_ = 0;
  std::array<char, 16 << 10> buffer_;
  std::string_view unread_;  // Part of `buffer_`.
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_HTTP_CONNECTION_H_
