#ifndef NSNT_SERVER_HTTP_HTTP_SERVER_H_
#define NSNT_SERVER_HTTP_HTTP_SERVER_H_

#include <chrono>
#include <memory>

#include "absl/status/statusor.h"
#include "server/config.h"

namespace nsnt::server {

struct Backend;

// The --http port. Its destructor cuts off whatever is still in progress.
class HttpServer {
 public:
  // `backend` must outlive the server.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(Backend& backend);
  virtual ~HttpServer() = default;

  // With the port that it got.
  virtual Address BoundAddress() const = 0;

  // Closes the port and the idle connections. Returns at once.
  virtual void StopAccepting() = 0;

  // Also waits for the requests in progress, and cancels those that are left at `deadline`.
  virtual void Stop(std::chrono::system_clock::time_point deadline) = 0;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_HTTP_HTTP_SERVER_H_
