#ifndef NSNT_SERVER_HTTP_LISTENER_H_
#define NSNT_SERVER_HTTP_LISTENER_H_

#include <future>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/config.h"

namespace httplib {
class Server;
}  // namespace httplib

namespace nsnt::server {

// Runs an HTTP server on a port of its own. Its destructor closes the port and
// waits for the requests in progress.
class HttpListener {
 public:
  // `flag` names the flag that set `address`; the error quotes it if the port is taken.
  static absl::StatusOr<std::unique_ptr<HttpListener>> Start(
      std::unique_ptr<httplib::Server> server, const Address& address, const std::string& flag);
  ~HttpListener();

  const Address& BoundAddress() const { return address_; }

 private:
  HttpListener(std::unique_ptr<httplib::Server> server, Address address);

  const std::unique_ptr<httplib::Server> server_;
  const Address address_;
  std::future<void> listening_;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_HTTP_LISTENER_H_
