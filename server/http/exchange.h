#ifndef NSNT_SERVER_HTTP_EXCHANGE_H_
#define NSNT_SERVER_HTTP_EXCHANGE_H_

#include <httplib.h>

#include "core/base/advice.h"
#include "server/http/connection.h"
#include "server/runtime/slots.h"

namespace nsnt::server {

// One request, from when its head has been read until its reply has been written.
struct Exchange {
  Connection& connection;
  Pace& pace;
  httplib::Request head;                         // As the caller sent it.
  const httplib::ContentReader* body = nullptr;  // Null for a verb without one.
  httplib::Response* response = nullptr;
  bool body_unread = true;  // The connection then cannot carry another request.
  bool last = false;        // The reply says that the connection closes.
  Slots::Slot memory_slot;
};

// Gives `response` the body {"error": message}.
void SetError(const Advice& message, httplib::Response& response);

}  // namespace nsnt::server

#endif  // NSNT_SERVER_HTTP_EXCHANGE_H_
