#include "server/trainer/trainer.h"

#include <utility>

#include "core/base/status_macros.h"

namespace nsnt::server {

Trainer::Trainer(const TrainerSettings& settings, std::shared_ptr<const Model> start)
    : limits_(settings.table), start_(std::move(start)) {
  settings_.leaf_limit = settings.max_leaves;
  if (start_) settings_.start = &start_->predictor.tree;
}

absl::Status Trainer::Add(const v1::TrainRequest& part) {
  if (!reader_) {
    options_ = part.options();
    read_ = part.read();
    NSNT_RETURN_IF_ERROR(CheckOptions(options_, settings_));
    reader_.emplace(options_, read_, limits_, start_ ? &start_->schema.features : nullptr);
  }
  if (part.has_data()) NSNT_RETURN_IF_ERROR(reader_->Add(part.data()));
  return part.has_validation() ? reader_->AddValidation(part.validation()) : absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const Model>> Trainer::Finish(const Job& job) {
  NSNT_ASSIGN_OR_RETURN(TrainingTable table, reader_->Finish(job));
  return Train(std::move(table), options_, settings_, job);
}

}  // namespace nsnt::server
