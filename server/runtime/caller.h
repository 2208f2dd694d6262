#ifndef NSNT_SERVER_RUNTIME_CALLER_H_
#define NSNT_SERVER_RUNTIME_CALLER_H_

#include <string_view>

#include "core/base/job.h"

namespace nsnt::server {

class IdleTimer;

// The job of one call, and who made it.
struct Caller : Job {
  std::string_view name;            // As Tokens gives it.
  const IdleTimer* idle = nullptr;  // Of a call that may wait for its caller.
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RUNTIME_CALLER_H_
