// Calls of more than one step. Each reads a message only when it has dealt with the last, so that
// gRPC's flow control holds a fast caller back.
#ifndef NSNT_SERVER_RPC_STREAMS_H_
#define NSNT_SERVER_RPC_STREAMS_H_

#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "server/api/rows.h"
#include "server/api/training.h"
#include "server/rpc/call.h"
#include "server/rpc/unary.h"

namespace nsnt::server {

using BidiReactor = grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>;
using ReadReactor = grpc::ServerReadReactor<grpc::ByteBuffer>;
using WriteReactor = grpc::ServerWriteReactor<grpc::ByteBuffer>;

// PredictStream or ExplainStream, around a RowStream.
template <typename Stream>
class RowStreamCall final : public Call<BidiReactor> {
 public:
  using Call::Call;

 private:
  using Request = typename Stream::Request;

  absl::Status Begin() override { return Continue(); }

  // A stream may be idle for as long as it likes, so only its writes are timed.
  void OnReadDone(bool ok) override {
    Step([this, ok]() -> absl::Status {
      if (!ok) return Schedule(0, [this](const Caller&) { return Close(); });
      if (in_.Length() > kSmallMessageBytes) return AddOn(Shared().long_calls);
      return WithParsed<Request>(Shared(), in_, [this](const Request& request) -> absl::Status {
        const Effort effort = stream_.EffortOf(request);
        if (effort == Effort::kLong) return AddOn(Shared().long_calls);
        if (effort == Effort::kShort) return AddOn(Shared().short_calls);
        NSNT_RETURN_IF_ERROR(stream_.Add(request));
        return Continue();
      });
    });
  }

  void OnWriteDone(bool ok) override {
    idle_.Stop();
    out_.Clear();
    Step([this, ok] {
      if (!ok) return absl::CancelledError();
      if (!stream_.HasReply()) return Continue();
      return Offload(Shared().long_calls, [this](const Caller&) { return Continue(); });
    });
  }

  absl::Status AddOn(WorkQueue& pool) {
    NSNT_RETURN_IF_ERROR(memory_.Resize(in_.Length()));
    return Offload(pool, [this](const Caller&) -> absl::Status {
      NSNT_RETURN_IF_ERROR(WithParsed<Request>(
          Shared(), in_, [this](const Request& request) { return stream_.Add(request); }));
      return Continue();
    });
  }

  absl::Status Close() {
    NSNT_RETURN_IF_ERROR(CheckInputIsWhole());
    closed_ = true;
    NSNT_RETURN_IF_ERROR(stream_.Close());
    return Continue();
  }

  absl::Status Continue() {
    in_.Clear();
    if (stream_.HasReply()) {
      NSNT_RETURN_IF_ERROR(Serialize(stream_.Next(caller_), out_));
      NSNT_RETURN_IF_ERROR(memory_.Resize(out_.Length()));
      idle_.Start();
      StartWrite(&out_);
      return absl::OkStatus();
    }
    if (closed_) return Succeed();
    memory_.Clear();
    StartRead(&in_);
    return absl::OkStatus();
  }

  Stream stream_{Shared(), &idle_};
  bool closed_ = false;
  grpc::ByteBuffer in_;
  grpc::ByteBuffer out_;
};

// The steps that every call around one of the operations in uploads.h has.
template <typename Reactor, typename Operation>
class OperationCall : public Call<Reactor> {
 public:
  // `reply` is null where the reply goes on a stream.
  OperationCall(const Method& method, grpc::CallbackServerContext& context, grpc::ByteBuffer* reply)
      : Call<Reactor>(method, context),
        reply_(reply),
        operation_(std::in_place, method.backend, this->caller_) {}

 protected:
  virtual absl::Status Add(const grpc::ByteBuffer& bytes) {
    return WithParsed<typename Operation::Request>(
        this->Shared(), bytes, [this](const auto& request) { return operation_->Add(request); });
  }

  virtual absl::Status Reply() {
    NSNT_RETURN_IF_ERROR(Serialize(operation_->Finish(this->caller_), *reply_));
    return this->Succeed();
  }

  absl::Status QueueReply() {
    return this->Offload(operation_->FinishQueue(), [this](const Caller&) { return Reply(); });
  }

  void Release() override { operation_.reset(); }

  grpc::ByteBuffer* const reply_;
  std::optional<Operation> operation_;
};

// Train.
class UnaryTrainCall final : public OperationCall<grpc::ServerUnaryReactor, Training> {
 public:
  UnaryTrainCall(const Method& method, UnaryArguments call)
      : OperationCall(method, *call.context, call.reply), request_(*call.request) {}

 private:
  absl::Status Begin() override {
    return Schedule(request_.Length(), [this](const Caller&) -> absl::Status {
      NSNT_RETURN_IF_ERROR(Add(request_));
      return QueueReply();
    });
  }

  const grpc::ByteBuffer& request_;
};

// Evaluate or ImportModel, and the upload of TrainStream.
template <typename Reactor, typename Operation>
class UploadCall : public OperationCall<Reactor, Operation> {
 public:
  using OperationCall<Reactor, Operation>::OperationCall;

 private:
  absl::Status Begin() override { return ReadNext(); }

  absl::Status ReadNext() {
    in_.Clear();
    this->memory_.Clear();
    this->idle_.Start();
    this->StartRead(&in_);
    return absl::OkStatus();
  }

  void OnReadDone(bool ok) override {
    this->idle_.Stop();
    this->Step([this, ok]() -> absl::Status {
      if (!ok) {
        NSNT_RETURN_IF_ERROR(this->CheckInputIsWhole());
        return this->QueueReply();
      }
      return this->Schedule(in_.Length(), [this](const Caller&) -> absl::Status {
        NSNT_RETURN_IF_ERROR(this->Add(in_));
        return ReadNext();
      });
    });
  }

  grpc::ByteBuffer in_;
};

// TrainStream. Training never waits for its caller: progress is dropped while a write is under way.
class TrainStreamCall final : public UploadCall<BidiReactor, Training> {
 public:
  TrainStreamCall(const Method& method, grpc::CallbackServerContext& context)
      : UploadCall(method, context, nullptr) {
    caller_.on_progress = [this](std::string_view stage, double fraction) {
      Report(stage, fraction);
    };
  }

 private:
  absl::Status Add(const grpc::ByteBuffer& bytes) override {
    return WithParsed<v1::TrainStreamRequest>(this->Shared(), bytes, [this](const auto& request) {
      return operation_->Add(request.part());
    });
  }

  void Report(std::string_view stage, double fraction) {
    v1::TrainStreamResponse news;
    news.mutable_progress()->set_stage(std::string(stage));
    news.mutable_progress()->set_fraction(fraction);
    {
      const std::lock_guard lock(mutex_);
      if (writing_) return;
      writing_ = Serialize(news, progress_).ok();
      if (!writing_) return;
    }
    StartWrite(&progress_);
  }

  absl::Status Reply() override {
    v1::TrainStreamResponse last;
    NSNT_ASSIGN_OR_RETURN(*last.mutable_result(), operation_->Finish(caller_));
    NSNT_RETURN_IF_ERROR(Serialize(last, result_));
    return Succeed();
  }

  // Waits for the write under way, then writes the result if there is one.
  void End(absl::Status status) override {
    Release();
    std::unique_lock lock(mutex_);
    outcome_ = status;
    if (writing_) return;
    writing_ = status.ok() && !std::exchange(result_sent_, true);
    const bool write_result = writing_;
    lock.unlock();
    if (write_result) {
      StartWrite(&result_);
    } else {
      UploadCall::End(status);
    }
  }

  void OnWriteDone(bool /*ok*/) override {
    std::unique_lock lock(mutex_);
    writing_ = false;
    const std::optional<absl::Status> outcome = outcome_;
    lock.unlock();
    if (outcome) End(*outcome);
  }

  std::mutex mutex_;
  bool writing_ = false;
  bool result_sent_ = false;
  std::optional<absl::Status> outcome_;
  grpc::ByteBuffer progress_;
  grpc::ByteBuffer result_;
};

// ExportModel or FindDecisions.
template <typename Download>
class DownloadCall final : public Call<WriteReactor> {
 public:
  DownloadCall(const Method& method, grpc::CallbackServerContext& context,
               const grpc::ByteBuffer& request)
      : Call(method, context), request_(request) {}

 private:
  absl::Status Begin() override {
    return Offload(Shared().long_calls, [this](const Caller&) -> absl::Status {
      NSNT_RETURN_IF_ERROR(WithParsed<typename Download::Request>(
          Shared(), request_,
          [this](const auto& request) { return download_.Start(Shared(), request); }));
      if constexpr (Download::kPartsAreReady) {
        NSNT_RETURN_IF_ERROR(memory_.Resize(download_.HeldBytes()));
      }
      return WriteNext();
    });
  }

  absl::Status WriteNext() {
    if (!download_.HasReply()) return Succeed();
    NSNT_RETURN_IF_ERROR(Serialize(download_.Next(caller_), out_));
    idle_.Start();
    StartWrite(&out_);
    return absl::OkStatus();
  }

  void OnWriteDone(bool ok) override {
    idle_.Stop();
    Step([this, ok] {
      if (!ok) return absl::CancelledError();
      if (Download::kPartsAreReady || !download_.HasReply()) return WriteNext();
      return Offload(Shared().long_calls, [this](const Caller&) { return WriteNext(); });
    });
  }

  const grpc::ByteBuffer& request_;
  Download download_;
  grpc::ByteBuffer out_;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RPC_STREAMS_H_
