#ifndef NSNT_SERVER_HTTP_DISPATCHER_H_
#define NSNT_SERVER_HTTP_DISPATCHER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "server/api/backend.h"
#include "server/http/port.h"

namespace nsnt::server {

// The --http port. It takes a request through what a gRPC call goes through: token, size limit,
// workers and metrics. `backend` must outlive the result.
absl::StatusOr<std::unique_ptr<HttpPort>> ServeHttp(Backend& backend);

// Serves GET /metrics, in plain HTTP and without a token. `metrics` must outlive the result.
absl::StatusOr<std::unique_ptr<HttpPort>> ServeMetrics(const Metrics& metrics,
                                                       const Address& address);

}  // namespace nsnt::server

#endif  // NSNT_SERVER_HTTP_DISPATCHER_H_
