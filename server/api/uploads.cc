#include "server/api/uploads.h"

#include <chrono>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/advice.h"
#include "core/base/status_macros.h"
#include "core/data/schema_proto.h"
#include "core/model/import.h"

namespace nsnt::server {
namespace {

absl::Status CheckLimit(int64_t count, const char* what, int64_t limit, const char* flag) {
  if (count <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("more than ", limit, " ", what, " (the server's --", flag, ")"));
}

absl::Status CheckModelLimits(const Model& model, const Limits& limits) {
  const TableLimits& table = limits.table;
  for (const Feature& feature : model.schema.features) {
    NSNT_RETURN_IF_ERROR(CheckLimit(std::ssize(feature.categories), "categories in a column",
                                    table.max_categories, "max-categories"));
  }
  NSNT_RETURN_IF_ERROR(
      CheckLimit(model.schema.FeatureCount(), "columns", table.max_columns, "max-columns"));
  NSNT_RETURN_IF_ERROR(
      CheckLimit(model.schema.ClassCount(), "classes", table.max_classes, "max-classes"));
  return CheckLimit(model.predictor.tree.LeafCount(), "leaves", limits.max_leaves, "max-leaves");
}

}  // namespace

absl::Status Upload::TakeUploadSlot() {
  slot_ = backend_.upload_slots.TryTake(caller_.pace);
  if (slot_) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      "too many uploads are in progress; try again later (the server's --max-uploads)");
}

absl::Status Upload::Count(const google::protobuf::Message& message) {
  ++messages_;
  bytes_ += static_cast<int64_t>(message.ByteSizeLong());
  // Small messages would otherwise add up unchecked.
  if (bytes_ > kUncheckedBytes && !HasMemoryFor(0)) return OutOfMemory();
  return CheckLimit(bytes_, "bytes in one upload", backend_.config.limits.max_upload_bytes,
                    "max-upload-bytes");
}

absl::Status Upload::CheckStarted() const {
  if (messages_ > 0) return absl::OkStatus();
  return absl::InvalidArgumentError("the stream ended before its first message");
}

Training::~Training() {
  if (reader_) backend_.metrics.AddTrainings(/*waiting=*/-1, /*running=*/0);
}

absl::Status Training::CheckNotStopping() const {
  if (!backend_.stopping) return absl::OkStatus();
  return absl::UnavailableError("the server is stopping, and nothing was saved; train again");
}

absl::Status Training::Start(const Request& first) {
  NSNT_RETURN_IF_ERROR(backend_.store->CheckWritable());
  NSNT_RETURN_IF_ERROR(CheckName(first.name()));
  NSNT_RETURN_IF_ERROR(CheckRequestId(first.request_id()));
  saved_ = backend_.store->VersionsOf(first.name())->FindRequest(first.request_id());
  if (saved_) return absl::OkStatus();

  settings_.set_name(first.name());
  settings_.set_request_id(first.request_id());
  *settings_.mutable_options() = first.options();
  *settings_.mutable_read() = first.read();
  train_settings_.leaf_limit = backend_.config.limits.max_leaves;
  if (!first.start_from().empty()) {
    NSNT_ASSIGN_OR_RETURN(start_, backend_.store->Fetch(first.start_from()));
    train_settings_.start = &start_->model->predictor.tree;
  }
  NSNT_RETURN_IF_ERROR(CheckOptions(settings_.options(), train_settings_));

  slot_ = backend_.training_slots.TryTake(caller_.pace);
  if (!slot_) {
    return absl::ResourceExhaustedError(
        "the training queue is full; try again later (the server's --max-queued-trainings)");
  }
  reader_.emplace(settings_.options(), settings_.read(), backend_.config.limits.table,
                  start_ ? &start_->model->schema.features : nullptr);
  backend_.metrics.AddTrainings(/*waiting=*/1, /*running=*/0);
  return absl::OkStatus();
}

absl::Status Training::Add(const Request& request) {
  NSNT_RETURN_IF_ERROR(Count(request));
  if (IsFirstMessage()) NSNT_RETURN_IF_ERROR(Start(request));
  if (saved_) return absl::OkStatus();
  NSNT_RETURN_IF_ERROR(CheckNotStopping());
  if (request.has_data()) NSNT_RETURN_IF_ERROR(reader_->Add(request.data()));
  if (request.has_validation()) return reader_->AddValidation(request.validation());
  return absl::OkStatus();
}

absl::StatusOr<ServedPtr> Training::Run(const Job& caller) {
  const Job job = {.threads = backend_.config.threads,
                   .cancelled = [&] { return backend_.stopping || caller.Cancelled(); },
                   .on_progress = caller.on_progress};
  NSNT_RETURN_IF_ERROR(job.Check());
  NSNT_ASSIGN_OR_RETURN(TrainingTable table, reader_->Finish(job));
  NSNT_ASSIGN_OR_RETURN(const std::shared_ptr<const Model> model,
                        Train(std::move(table), settings_.options(), train_settings_, job));
  NSNT_RETURN_IF_ERROR(job.Check());
  return backend_.store->Save(settings_.name(), *model, settings_.request_id(),
                              {job, caller_.name});
}

absl::StatusOr<ServedPtr> Training::RunAndRecord(const Job& job) {
  const auto start = std::chrono::steady_clock::now();
  backend_.metrics.AddTrainings(/*waiting=*/-1, /*running=*/1);
  ServedPtr saved;
  absl::Status status = Guarded([&]() -> absl::Status {
    NSNT_ASSIGN_OR_RETURN(saved, Run(job));
    return absl::OkStatus();
  });
  reader_.reset();
  backend_.metrics.AddTrainings(/*waiting=*/0, /*running=*/-1);
  if (absl::IsCancelled(status) && backend_.stopping) status = CheckNotStopping();

  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  backend_.metrics.RecordTraining(status.code(), took.count());
  Log(status.ok() ? Level::kInfo : Level::kWarning, "training_ended",
      {{"model", settings_.name()},
       {"status", absl::StatusCodeToString(status.code())},
       {"seconds", took.count()}});
  if (!status.ok()) return status;
  return saved;
}

absl::StatusOr<v1::TrainResponse> Training::Finish(const Job& job) {
  NSNT_RETURN_IF_ERROR(CheckStarted());
  // The call that this one repeats may have ended while this one waited.
  if (!saved_) {
    saved_ = backend_.store->VersionsOf(settings_.name())->FindRequest(settings_.request_id());
  }
  if (!saved_) {
    NSNT_ASSIGN_OR_RETURN(saved_, RunAndRecord(job));
  }
  v1::TrainResponse response;
  Identify(*saved_, *response.mutable_model());
  *response.mutable_schema() = ToProto(saved_->model->schema);
  *response.mutable_size() = saved_->size;
  response.set_exact(saved_->model->predictor.IsExact());
  *response.mutable_report() = saved_->model->report;
  return response;
}

absl::Status Import::Add(const Request& request) {
  NSNT_RETURN_IF_ERROR(Count(request));
  if (IsFirstMessage()) {
    NSNT_RETURN_IF_ERROR(backend_.store->CheckWritable());
    NSNT_RETURN_IF_ERROR(CheckName(request.name()));
    NSNT_RETURN_IF_ERROR(TakeUploadSlot());
    name_ = request.name();
  }
  file_ += request.file();
  if (request.has_tree() ? tree_ || !file_.empty() : tree_ && !file_.empty()) {
    return absl::InvalidArgumentError("send either one tree or the parts of one model file");
  }
  if (request.has_tree()) tree_ = request.tree();
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const Model>> Import::Build() const {
  if (tree_) return ImportTree(*tree_);
  if (file_.empty()) return absl::InvalidArgumentError("send a model file or a tree to import");
  NSNT_ASSIGN_OR_RETURN(const DecodedModel decoded, DecodeModel(file_));
  return decoded.model;
}

absl::StatusOr<v1::ImportModelResponse> Import::Finish(const Job& job) {
  NSNT_RETURN_IF_ERROR(CheckStarted());
  const absl::StatusOr<std::shared_ptr<const Model>> model = Build();
  // The fault is in what the caller sent: nothing of the server's is lost.
  if (absl::IsDataLoss(model.status())) return absl::InvalidArgumentError(model.status().message());
  NSNT_RETURN_IF_ERROR(model.status());
  NSNT_RETURN_IF_ERROR(CheckModelLimits(**model, backend_.config.limits));
  NSNT_RETURN_IF_ERROR(job.Check());
  NSNT_ASSIGN_OR_RETURN(const ServedPtr saved, backend_.store->Save(name_, **model, "", caller_));
  v1::ImportModelResponse response;
  Identify(*saved, *response.mutable_model());
  return response;
}

}  // namespace nsnt::server
