#ifndef NSNT_SERVER_MONITORING_METRICS_PORT_H_
#define NSNT_SERVER_MONITORING_METRICS_PORT_H_

#include <memory>

#include "absl/status/statusor.h"
#include "server/monitoring/metrics.h"
#include "server/runtime/http_listener.h"

namespace nsnt::server {

// Serves GET /metrics, in plain HTTP and without a token. `metrics` must outlive the result.
absl::StatusOr<std::unique_ptr<HttpListener>> ServeMetrics(const Metrics& metrics,
                                                           const Address& address);

}  // namespace nsnt::server

#endif  // NSNT_SERVER_MONITORING_METRICS_PORT_H_
