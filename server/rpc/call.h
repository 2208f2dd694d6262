// What all gRPC handlers share. They take and give raw bytes, so that a token is checked before a
// message is parsed, a large one is parsed off gRPC's threads, and a malformed one is an error: a
// typed stream would report it as the end of the input.
#ifndef NSNT_SERVER_RPC_CALL_H_
#define NSNT_SERVER_RPC_CALL_H_

#include <google/protobuf/arena.h>
#include <google/protobuf/message.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/server_callback.h>

#include <array>
#include <atomic>
#include <functional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/base/status_macros.h"
#include "server/api/backend.h"

namespace nsnt::server {

// A message up to this size may be parsed on one of gRPC's threads.
inline constexpr size_t kSmallMessageBytes = 16 << 10;

// A generated `Service` inside each of its generated WithRawCallbackMethod_* templates.
template <typename Service, template <typename> class... Methods>
struct WithMethods : Service {};
template <typename Service, template <typename> class First, template <typename> class... Rest>
struct WithMethods<Service, First, Rest...> : WithMethods<First<Service>, Rest...> {};

// One RPC of a service.
struct Method {
  Method(Backend& shared, const std::string& name, Role needed)
      : backend(shared), role(needed), metrics(shared.metrics.AddMethod("grpc", name)) {}

  absl::Status Authorize(const grpc::CallbackServerContext& context) const;

  Backend& backend;
  const Role role;
  MethodMetrics& metrics;
};

grpc::Status ToGrpc(const absl::Status& status);
absl::Status Parse(const grpc::ByteBuffer& bytes, google::protobuf::Message& message);
absl::Status Serialize(const google::protobuf::Message& message, grpc::ByteBuffer& bytes);

template <typename Message>
absl::Status Serialize(const absl::StatusOr<Message>& result, grpc::ByteBuffer& bytes) {
  return result.ok() ? Serialize(*result, bytes) : result.status();
}

// Parses `bytes` and returns use(message). A small message needs no allocation.
template <typename Message, typename Use>
absl::Status WithParsed(const grpc::ByteBuffer& bytes, const Use& use) {
  alignas(8) std::array<char, 8 << 10> block;
  google::protobuf::Arena arena(block.data(), block.size());
  Message& message = *google::protobuf::Arena::CreateMessage<Message>(&arena);
  NSNT_RETURN_IF_ERROR(Parse(bytes, message));
  return use(std::as_const(message));
}

// A call that outlives its handler, as a chain of steps. A step either fails, which ends the call,
// or starts the next operation as its last act, since the call may be gone as soon as it has.
template <typename Reactor>
class Call : public Reactor {
 public:
  Call(const Method& method, grpc::CallbackServerContext& context)
      : method_(method), context_(context), timer_(method.metrics) {}

  // Returns the reactor for the handler to return.
  Reactor* Start() {
    Step([this]() -> absl::Status {
      NSNT_RETURN_IF_ERROR(method_.Authorize(context_));
      return Begin();
    });
    return this;
  }

 protected:
  virtual absl::Status Begin() = 0;

  // Frees what the call holds, before the caller learns that it has ended.
  virtual void Release() {}

  template <typename Function>
  void Step(const Function& step) {
    if (const absl::Status status = Guarded(step); !status.ok()) End(status);
  }

  // Makes `step` the next one, on a thread of `queue`.
  absl::Status Offload(WorkQueue& queue, std::function<absl::Status()> step) {
    queue_ = &queue;
    NSNT_RETURN_IF_ERROR(job_.Check());
    return queue.Submit(this, [this, step = std::move(step)] {
      Step([&] { return cancelled_ ? absl::CancelledError() : step(); });
    });
  }

  virtual void End(absl::Status status) {
    if (absl::IsCancelled(status) && context_.deadline() <= std::chrono::system_clock::now()) {
      status = absl::DeadlineExceededError("the deadline passed");
    }
    Release();
    timer_.Record(status.code());
    this->Finish(ToGrpc(status));
  }

  absl::Status Succeed() {
    End(absl::OkStatus());
    return absl::OkStatus();
  }

  // A read fails both at the end of the input and when the call is cut short.
  absl::Status CheckInputIsWhole() const {
    return context_.IsCancelled() ? absl::CancelledError() : absl::OkStatus();
  }

  Backend& Shared() const { return method_.backend; }

  Job job_ = {.cancelled = [this] { return cancelled_.load(); }};

 private:
  void OnCancel() override {
    cancelled_ = true;
    WorkQueue* const queue = queue_;
    if (queue != nullptr && queue->Withdraw(this)) End(absl::CancelledError());
  }

  void OnDone() override { delete this; }

  const Method& method_;
  grpc::CallbackServerContext& context_;
  CallTimer timer_;
  std::atomic<bool> cancelled_ = false;
  std::atomic<WorkQueue*> queue_ = nullptr;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RPC_CALL_H_
