#include "server/http/listener.h"

#include <httplib.h>

#include <chrono>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace nsnt::server {

absl::StatusOr<std::unique_ptr<HttpListener>> HttpListener::Start(
    std::unique_ptr<httplib::Server> server, const Address& address, const std::string& flag) {
  // Replaces the library's SO_REUSEPORT, which would let a second server share the port.
  server->set_socket_options([](int socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
  });
  server->set_tcp_nodelay(true);
  const std::string host(absl::StripSuffix(absl::StripPrefix(address.host, "["), "]"));
  const int port = address.port == 0                          ? server->bind_to_any_port(host)
                   : server->bind_to_port(host, address.port) ? address.port
                                                              : -1;
  if (port < 0) {
    return absl::UnavailableError(absl::StrCat("cannot listen on ", address.Text(),
                                               ": is it in use? Give ", flag, " another address"));
  }
  return std::unique_ptr<HttpListener>(new HttpListener(std::move(server), {address.host, port}));
}

HttpListener::HttpListener(std::unique_ptr<httplib::Server> server, Address address)
    : server_(std::move(server)),
      address_(std::move(address)),
      listening_(std::async(std::launch::async, [this] { server_->listen_after_bind(); })) {
  // The library ignores stop() until the server is running, so wait for that.
  while (!server_->is_running() &&
         listening_.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) {
  }
}

HttpListener::~HttpListener() { server_->stop(); }

}  // namespace nsnt::server
