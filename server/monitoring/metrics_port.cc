#include "server/monitoring/metrics_port.h"

#include <httplib.h>

#include <utility>

namespace nsnt::server {

// prometheus-cpp's Exposer is not used, because it takes up to two seconds to stop.
absl::StatusOr<std::unique_ptr<HttpListener>> ServeMetrics(const Metrics& metrics,
                                                           const Address& address) {
  auto server = std::make_unique<httplib::Server>();
  server->new_task_queue = [] { return new httplib::ThreadPool(2); };
  // An idle connection would hold one of those threads.
  server->set_keep_alive_max_count(1);
  server->set_keep_alive_timeout(1);
  // Answer before routing, because routing would read a request body of any size.
  server->set_pre_routing_handler([&](const httplib::Request& request, httplib::Response& reply) {
    if (request.path == "/metrics") {
      reply.set_content(metrics.Text(), "text/plain; version=0.0.4; charset=utf-8");
    } else {
      reply.status = 404;
    }
    return httplib::Server::HandlerResponse::Handled;
  });
  return HttpListener::Start(std::move(server), address, "--metrics");
}

}  // namespace nsnt::server
