#ifndef NSNT_SERVER_HTTP_PORT_H_
#define NSNT_SERVER_HTTP_PORT_H_

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "server/config.h"

namespace nsnt::server {

struct Exchange;

// A port that speaks HTTP. Its destructor cuts off whatever is still in progress.
class HttpPort {
 public:
  struct Settings {
    Address address;
    const char* flag;  // That set the address, for an error to name.
    TlsFiles tls;
    // Each has a thread. A further caller takes the place of one that has stalled, or waits.
    size_t connections;
    std::function<void(Exchange&)> serve;  // Called from many threads.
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
