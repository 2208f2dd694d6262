#ifndef NSNT_SERVER_HTTP_METRICS_PORT_H_
#define NSNT_SERVER_HTTP_METRICS_PORT_H_

#include <memory>

#include "absl/status/statusor.h"
#include "server/http/port.h"
#include "server/monitoring/metrics.h"

namespace nsnt::server {

// Serves GET /metrics, in plain HTTP and without a token. `metrics` must outlive the result.
absl::StatusOr<std::unique_ptr<HttpPort>> ServeMetrics(const Metrics& metrics,
                                                       const Address& address);

}  // namespace nsnt::server

#endif  // NSNT_SERVER_HTTP_METRICS_PORT_H_
