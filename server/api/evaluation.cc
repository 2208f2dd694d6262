#include "server/api/evaluation.h"

#include "core/assess/metrics.h"
#include "core/base/status_macros.h"

namespace nsnt::server {

absl::Status Evaluation::Add(const Request& request) {
  NSNT_RETURN_IF_ERROR(Count(request));
  if (IsFirstMessage()) {
    NSNT_ASSIGN_OR_RETURN(served_, backend_.store->Fetch(request.model()));
    NSNT_RETURN_IF_ERROR(TakeUploadSlot());
    read_ = request.read();
    reader_.emplace(served_->model->schema, read_, backend_.config.limits.table);
  }
  return reader_->Add(request.data());
}

absl::StatusOr<v1::EvaluateResponse> Evaluation::Finish(const Job& job) {
  NSNT_RETURN_IF_ERROR(CheckStarted());
  NSNT_ASSIGN_OR_RETURN(const Dataset data, reader_->Finish());
  NSNT_RETURN_IF_ERROR(job.Check());
  v1::EvaluateResponse response;
  Identify(*served_, *response.mutable_model());
  *response.mutable_scores() = Evaluate(*served_->model, data);
  return response;
}

}  // namespace nsnt::server
