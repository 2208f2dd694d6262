#include "server/http/metrics_port.h"

#include "server/http/exchange.h"

namespace nsnt::server {

// prometheus-cpp's Exposer is not used, because it takes up to two seconds to stop.
absl::StatusOr<std::unique_ptr<HttpPort>> ServeMetrics(const Metrics& metrics,
                                                       const Address& address) {
  constexpr size_t kConnections = 64;
  const auto serve = [&metrics](Exchange& exchange) {
    httplib::Response& reply = *exchange.response;
    if (exchange.head.path == "/metrics") {
      reply.status = 200;
      reply.set_content(metrics.Text(), "text/plain; version=0.0.4; charset=utf-8");
    } else {
      reply.status = 404;
      SetError("this port serves only /metrics", reply);
    }
  };
  return HttpPort::Start({address, "--metrics", {}, kConnections, serve});
}

}  // namespace nsnt::server
