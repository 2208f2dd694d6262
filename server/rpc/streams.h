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

#include "server/api/models.h"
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

  absl::Status Begin() override { return Continue(); }

  void OnReadDone(bool ok) override {
    Step([this, ok] {
      if (!ok) return Offload(Shared().workers, [this] { return Close(); });
      if (in_.Length() <= kSmallMessageBytes) return AddIfQuick();
      return Offload(Shared().workers, [this] { return Add(); });
    });
  }

  void OnWriteDone(bool ok) override {
    Step([this, ok] {
      if (!ok) return absl::CancelledError();
      if (!stream_.HasReply()) return Continue();
      return Offload(Shared().workers, [this] { return Continue(); });
    });
  }

  absl::Status AddIfQuick() {
    return WithParsed<Request>(in_, [this](const Request& request) -> absl::Status {
      if (!stream_.IsQuick(request)) return Offload(Shared().workers, [this] { return Add(); });
      NSNT_RETURN_IF_ERROR(stream_.Add(request));
      return Continue();
    });
  }

  absl::Status Add() {
    NSNT_RETURN_IF_ERROR(
        WithParsed<Request>(in_, [this](const Request& request) { return stream_.Add(request); }));
    return Continue();
  }

  absl::Status Close() {
    NSNT_RETURN_IF_ERROR(CheckInputIsWhole());
    closed_ = true;
    NSNT_RETURN_IF_ERROR(stream_.Close());
    return Continue();
  }

  absl::Status Continue() {
    if (stream_.HasReply()) {
      NSNT_RETURN_IF_ERROR(Serialize(stream_.Next(job_), out_));
      StartWrite(&out_);
    } else if (closed_) {
      return Succeed();
    } else {
      in_.Clear();
      StartRead(&in_);
    }
    return absl::OkStatus();
  }

  Stream stream_{Shared()};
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
      : Call<Reactor>(method, context), reply_(reply), operation_(std::in_place, method.backend) {}

 protected:
  virtual absl::Status Add(const grpc::ByteBuffer& bytes) {
    return WithParsed<typename Operation::Request>(
        bytes, [this](const auto& request) { return operation_->Add(request); });
  }

  virtual absl::Status Reply() {
    NSNT_RETURN_IF_ERROR(Serialize(operation_->Finish(this->job_), *reply_));
    return this->Succeed();
  }

  absl::Status QueueReply() {
    return this->Offload(operation_->FinishQueue(), [this] { return Reply(); });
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
    return Offload(Shared().workers, [this]() -> absl::Status {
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
    this->StartRead(&in_);
    return absl::OkStatus();
  }

  void OnReadDone(bool ok) override {
    this->Step([this, ok]() -> absl::Status {
      if (!ok) {
        NSNT_RETURN_IF_ERROR(this->CheckInputIsWhole());
        return this->QueueReply();
      }
      return this->Offload(this->Shared().workers, [this]() -> absl::Status {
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
    job_.on_progress = [this](std::string_view stage, double fraction) { Report(stage, fraction); };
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
    NSNT_ASSIGN_OR_RETURN(*last.mutable_result(), operation_->Finish(job_));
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

// ExportModel.
class ExportCall final : public Call<WriteReactor> {
 public:
  ExportCall(const Method& method, grpc::CallbackServerContext& context,
             const grpc::ByteBuffer& request)
      : Call(method, context), request_(request) {}

 private:
  absl::Status Begin() override {
    return Offload(Shared().workers, [this] {
      return WithParsed<v1::ExportModelRequest>(request_, [this](const auto& request) {
        NSNT_ASSIGN_OR_RETURN(part_, ExportModel(Shared(), request));
        file_ = std::move(*part_.mutable_data());
        return WriteNext();
      });
    });
  }

  absl::Status WriteNext() {
    constexpr size_t kPartBytes = 256 << 10;
    if (sent_ == file_.size()) return Succeed();
    part_.set_data(file_.substr(sent_, kPartBytes));
    sent_ += part_.data().size();
    NSNT_RETURN_IF_ERROR(Serialize(part_, out_));
    StartWrite(&out_);
    return absl::OkStatus();
  }

  void OnWriteDone(bool ok) override {
    Step([this, ok] { return ok ? WriteNext() : absl::CancelledError(); });
  }

  const grpc::ByteBuffer& request_;
  v1::ExportModelResponse part_;
  std::string file_;
  size_t sent_ = 0;
  grpc::ByteBuffer out_;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RPC_STREAMS_H_
