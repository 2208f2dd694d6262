// Handlers for unary calls. An `operation` takes (Backend&, const Request&), and also a const Job&
// if it can be cancelled, and returns an absl::StatusOr of the reply.
#ifndef NSNT_SERVER_RPC_UNARY_H_
#define NSNT_SERVER_RPC_UNARY_H_

#include <functional>
#include <type_traits>

#include "server/rpc/call.h"

namespace nsnt::server {

// What gRPC hands to the handler of a raw unary method.
struct UnaryArguments {
  grpc::CallbackServerContext* context;
  const grpc::ByteBuffer* request;
  grpc::ByteBuffer* reply;
};

grpc::ServerUnaryReactor* StartUnaryCall(const Method& method, grpc::CallbackServerContext& context,
                                         WorkQueue& queue,
                                         std::function<absl::Status(const Job&)> work);

// Runs `operation` on a thread of `queue`.
template <typename Request, typename Operation>
grpc::ServerUnaryReactor* ServeOn(WorkQueue& queue, const Method& method, UnaryArguments call,
                                  Operation operation) {
  return StartUnaryCall(method, *call.context, queue, [&method, call, operation](const Job& job) {
    return WithParsed<Request>(*call.request, [&](const Request& request) {
      if constexpr (std::is_invocable_v<Operation, Backend&, const Request&>) {
        return Serialize(operation(method.backend, request), *call.reply);
      } else {
        return Serialize(operation(method.backend, request, job), *call.reply);
      }
    });
  });
}

// Runs `operation` on this thread if the request is small and IsQuick(backend, request), and
// otherwise on a worker.
template <typename Request, typename Operation>
grpc::ServerUnaryReactor* ServeQuickly(const Method& method, UnaryArguments call,
                                       Operation operation) {
  if (call.request->Length() <= kSmallMessageBytes && method.Authorize(*call.context).ok()) {
    CallTimer timer(method.metrics);
    bool quick = true;
    const absl::Status status = Guarded([&] {
      return WithParsed<Request>(*call.request, [&](const Request& request) {
        quick = IsQuick(method.backend, request);
        if (!quick) return absl::OkStatus();
        return Serialize(operation(method.backend, request, Job{}), *call.reply);
      });
    });
    if (quick) {
      timer.Record(status.code());
      grpc::ServerUnaryReactor* const reactor = call.context->DefaultReactor();
      reactor->Finish(ToGrpc(status));
      return reactor;
    }
  }
  return ServeOn<Request>(method.backend.workers, method, call, operation);
}

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RPC_UNARY_H_
