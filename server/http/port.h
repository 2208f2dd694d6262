// HTTP/1.1, in plain text or TLS. One thread does all the reading and writing of a port.
#ifndef NSNT_SERVER_HTTP_PORT_H_
#define NSNT_SERVER_HTTP_PORT_H_

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/config.h"
#include "server/http/message.h"

namespace nsnt::server {

// One request whose head has arrived. It lasts until Reply is called, which must happen once.
class HttpCall {
 public:
  virtual ~HttpCall() = default;

  virtual const HttpHead& Head() const = 0;

  // Call it on the port's thread, where `then` is also called. A body over `limit` bytes is
  // RESOURCE_EXHAUSTED, and one for which the port has no room now is ABORTED.
  using BodyHandler = std::function<void(absl::StatusOr<std::string>)>;
  virtual void ReadBody(size_t limit, BodyHandler then) = 0;

  // These two may be called on any thread.
  virtual bool CallerHasGone() const = 0;
  virtual void Reply(HttpReply reply) = 0;
};

// Its destructor cuts off whatever is still in progress.
class HttpPort {
 public:
  struct Settings {
    Address address;
    const char* flag;  // That set the address, for an error to name.
    TlsFiles tls;
    size_t connections;  // A further caller takes the place of one that has stalled, or waits.
    size_t held_bytes;   // Of all bodies and replies. Past it, only small bodies are read.
    std::function<void(HttpCall&)> serve;  // Called on the port's thread, so it must not block.
  };

  static absl::StatusOr<std::unique_ptr<HttpPort>> Start(Settings settings);
  virtual ~HttpPort() = default;

  // With the port that it got.
  virtual Address BoundAddress() const = 0;

  // Closes the port and the idle connections. Returns at once.
  virtual void StopAccepting() = 0;

  // Also waits for the requests in progress, and cancels those that are left at `deadline`.
  virtual void Stop(std::chrono::system_clock::time_point deadline) = 0;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_HTTP_PORT_H_
