// Calls of more than one step. Each reads a message only when it has dealt with the last, so that
// gRPC's flow control holds a fast caller back.
#ifndef NSNT_SERVER_RPC_STREAMS_H_
#define NSNT_SERVER_RPC_STREAMS_H_

#include <cmath>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "server/api/uploads.h"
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

  absl::Status Begin() override { return Continue(caller_); }

  // A stream may be idle for as long as it likes, so only its writes are paced.
  void OnReadDone(bool ok) override {
    Step([this, ok] {
      if (!ok) return Schedule(0, [this](const Caller& caller) { return Close(caller); });
      return in_.Length() <= kSmallMessageBytes ? AddIfQuick() : ScheduleAdd();
    });
  }

  void OnWriteDone(bool ok) override {
    pace_.EndWait(out_.Length());
    out_.Clear();
    Step([this, ok] {
      if (!ok) return absl::CancelledError();
      if (!stream_.HasReply()) return Continue(caller_);
      return Offload(Shared().workers, [this](const Caller& caller) { return Continue(caller); });
    });
  }

  absl::Status AddIfQuick() {
    return WithParsed<Request>(in_, [this](const Request& request) -> absl::Status {
      if (!stream_.IsQuick(request)) return ScheduleAdd();
      NSNT_RETURN_IF_ERROR(stream_.Add(request));
      return Continue(caller_);
    });
  }

  absl::Status ScheduleAdd() {
    added_ = false;
    return Schedule(in_.Length(), [this](const Caller& caller) -> absl::Status {
      if (!std::exchange(added_, true)) {
        NSNT_RETURN_IF_ERROR(WithParsed<Request>(
            in_, [this](const Request& request) { return stream_.Add(request); }));
      }
      return Continue(caller);
    });
  }

  absl::Status Close(const Caller& caller) {
    NSNT_RETURN_IF_ERROR(CheckInputIsWhole());
    if (!std::exchange(closed_, true)) NSNT_RETURN_IF_ERROR(stream_.Close());
    return Continue(caller);
  }

  absl::Status Continue(const Caller& caller) {
    if (stream_.HasReply()) {
      NSNT_RETURN_IF_ERROR(Serialize(stream_.Next(caller), out_));
      pace_.BeginWait();
      return Transfer([this] { StartWrite(&out_); });
    }
    if (closed_) return Succeed();
    return Transfer([this] {
      in_.Clear();
      StartRead(&in_);
    });
  }

  Stream stream_{Shared()};
  bool added_ = false;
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
        bytes, [this](const auto& request) { return operation_->Add(request); });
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
    constexpr size_t kUsualPieceBytes = 1 << 20;
    this->pace_.BeginWait(std::min(in_.Length(), kUsualPieceBytes));
    return this->Transfer([this] {
      in_.Clear();
      this->StartRead(&in_);
    });
  }

  void OnReadDone(bool ok) override {
    this->pace_.EndWait(in_.Length());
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
    return WithParsed<v1::TrainStreamRequest>(
        bytes, [this](const auto& request) { return operation_->Add(request.part()); });
  }

  void Report(std::string_view stage, double fraction) {
    constexpr double kLeastStep = 0.005;
    v1::TrainStreamResponse news;
    {
      const std::lock_guard lock(mutex_);
      const bool is_news = stage != told_.stage() || fraction >= told_.fraction() + kLeastStep;
      if (writing_ || !is_news) return;
      told_.set_stage(std::string(stage));
      told_.set_fraction(std::max(fraction, told_.fraction()));
      *news.mutable_progress() = told_;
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
  v1::TrainProgress told_;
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
    return Offload(Shared().workers, [this](const Caller&) -> absl::Status {
      NSNT_RETURN_IF_ERROR(WithParsed<typename Download::Request>(
          request_, [this](const auto& request) { return download_.Start(Shared(), request); }));
      return WriteNext();
    });
  }

  absl::Status WriteNext() {
    if (!download_.HasReply()) return Succeed();
    NSNT_RETURN_IF_ERROR(Serialize(download_.Next(caller_), out_));
    pace_.BeginWait();
    return Transfer([this] { StartWrite(&out_); });
  }

  void OnWriteDone(bool ok) override {
    pace_.EndWait(out_.Length());
    Step([this, ok] {
      if (!ok) return absl::CancelledError();
      if (Download::kPartsAreReady || !download_.HasReply()) return WriteNext();
      return Offload(Shared().workers, [this](const Caller&) { return WriteNext(); });
    });
  }

  const grpc::ByteBuffer& request_;
  Download download_;
  grpc::ByteBuffer out_;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RPC_STREAMS_H_
