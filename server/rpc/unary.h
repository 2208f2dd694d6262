// Handlers for unary calls. An `operation` takes (Backend&, const Request&), and also a const
// Caller& if it can be cancelled, and returns an absl::StatusOr of the reply.
#ifndef NSNT_SERVER_RPC_UNARY_H_
#define NSNT_SERVER_RPC_UNARY_H_

#include <functional>
#include <type_traits>

#include "server/api/rows.h"
#include "server/rpc/call.h"

namespace nsnt::server {

// What gRPC hands to the handler of a raw unary method.
struct UnaryArguments {
  grpc::CallbackServerContext* context;
  const grpc::ByteBuffer* request;
  grpc::ByteBuffer* reply;
};

// Without a `queue`, the size of the request picks the pool.
grpc::ServerUnaryReactor* StartUnaryCall(const Method& method, UnaryArguments call,
                                         WorkQueue* queue,
                                         std::function<absl::Status(const Caller&)> work);

// Runs `operation` on another thread, as StartUnaryCall does.
template <typename Request, typename Operation>
grpc::ServerUnaryReactor* Serve(const Method& method, UnaryArguments call, Operation operation,
                                WorkQueue* queue = nullptr) {
  return StartUnaryCall(method, call, queue, [&method, call, operation](const Caller& caller) {
    return WithParsed<Request>(method.backend, *call.request, [&](const Request& request) {
      if constexpr (std::is_invocable_v<Operation, Backend&, const Request&>) {
        return Serialize(operation(method.backend, request), *call.reply);
      } else {
        return Serialize(operation(method.backend, request, caller), *call.reply);
      }
    });
  });
}

// Runs `operation` on this thread if the request is small and its effort is instant, and
// otherwise as Serve does.
template <typename Request, typename Operation>
grpc::ServerUnaryReactor* ServeQuickly(const Method& method, UnaryArguments call,
                                       Operation operation) {
  const absl::StatusOr<std::string_view> name = method.Authorize(*call.context);
  Effort effort = Effort::kLong;
  if (call.request->Length() <= kSmallMessageBytes && name.ok()) {
    CallTimer timer(method.metrics);
    effort = Effort::kInstant;
    const absl::Status status = Guarded([&] {
      return WithParsed<Request>(method.backend, *call.request, [&](const Request& request) {
        effort = EffortOf(method.backend, request);
        if (effort != Effort::kInstant) return absl::OkStatus();
        return Serialize(operation(method.backend, request, Caller{{}, *name}), *call.reply);
      });
    });
    if (effort == Effort::kInstant) {
      timer.Record(status.code());
      grpc::ServerUnaryReactor* const reactor = call.context->DefaultReactor();
      reactor->Finish(ToGrpc(status));
      return reactor;
    }
  }
  Backend& backend = method.backend;
  return Serve<Request>(method, call, operation,
                        effort == Effort::kLong ? &backend.long_calls : &backend.short_calls);
}

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RPC_UNARY_H_
