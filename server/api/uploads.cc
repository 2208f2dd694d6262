#include "server/api/uploads.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/model/import.h"

namespace nsnt::server {
namespace {

// An imported model is decoded, encoded and checked before it is loaded.
constexpr int64_t kMemoryPerImportedByte = 8;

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

absl::Status Upload::Count(const google::protobuf::Message& message) {
  ++messages_;
  bytes_ += static_cast<int64_t>(message.ByteSizeLong());
  return CheckLimit(bytes_, "bytes in one upload", backend_.config.limits.max_upload_bytes,
                    "max-upload-bytes");
}

absl::Status Upload::CheckStarted() const {
  if (messages_ > 0) return absl::OkStatus();
  return absl::InvalidArgumentError("the stream ended before its first message");
}

absl::Status Import::Add(const Request& request) {
  NSNT_RETURN_IF_ERROR(Count(request));
  if (IsFirstMessage()) {
    NSNT_RETURN_IF_ERROR(backend_.store->CheckWritable());
    NSNT_RETURN_IF_ERROR(CheckName(request.name()));
    NSNT_RETURN_IF_ERROR(upload_place_.Resize(1));
    name_ = request.name();
  }
  NSNT_RETURN_IF_ERROR(memory_.Grow(kMemoryPerImportedByte * request.ByteSizeLong()));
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
  NSNT_ASSIGN_OR_RETURN(const ServedPtr saved, backend_.store->Save(name_, **model, {}, caller_));
  v1::ImportModelResponse response;
  Identify(*saved, *response.mutable_model());
  return response;
}

}  // namespace nsnt::server
