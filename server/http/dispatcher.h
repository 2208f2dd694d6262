#ifndef NSNT_SERVER_HTTP_DISPATCHER_H_
#define NSNT_SERVER_HTTP_DISPATCHER_H_

#include <httplib.h>

#include <string>
#include <vector>

#include "core/base/advice.h"
#include "server/http/connection.h"
#include "server/http/routes.h"

namespace nsnt::server {

// One request, from when its head has been read.
struct Exchange {
  Connection& connection;
  httplib::Request head;     // As the caller sent it.
  bool body_unread = false;  // The connection then cannot carry another request.
  bool last = false;         // The reply says that the connection closes.
};

// Takes a request through what a gRPC call goes through: token, size limit, workers and metrics.
// Thread-safe.
class Dispatcher {
 public:
  // `backend` must outlive it.
  explicit Dispatcher(Backend& backend);

  // `body` is null for a verb without one.
  void Serve(Exchange& exchange, const httplib::ContentReader* body,
             httplib::Response& response) const;

 private:
  struct Entry {
    Route route;
    MethodMetrics* metrics;  // Null for a public route.
  };

  HttpResult Call(const Route& route, HttpRequest request, Exchange& exchange,
                  const httplib::ContentReader* body, httplib::Response& response) const;
  HttpResult RunOnWorker(const Route& route, const HttpRequest& request,
                         const Connection& connection, httplib::Response& response) const;

  Backend& backend_;
  std::vector<Entry> entries_;
};

// Gives `response` the body {"error": message}.
void SetError(const Advice& message, httplib::Response& response);

}  // namespace nsnt::server

#endif  // NSNT_SERVER_HTTP_DISPATCHER_H_
