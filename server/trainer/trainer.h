#ifndef NSNT_SERVER_TRAINER_TRAINER_H_
#define NSNT_SERVER_TRAINER_TRAINER_H_

#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "core/train/train.h"
#include "nsnt/v1/service.pb.h"

namespace nsnt::server {

struct TrainerSettings {
  TableLimits table;
  int max_leaves = 0;
  int threads = 1;
};

// Reads the messages of one request and trains its model, in this process.
class Trainer {
 public:
  // `start` is the model that the request's `start_from` names, or null.
  Trainer(const TrainerSettings& settings, std::shared_ptr<const Model> start);

  // Call Add at least once, then Finish. Discard the trainer after an error.
  absl::Status Add(const v1::TrainRequest& part);
  absl::StatusOr<std::shared_ptr<const Model>> Finish(const Job& job);

 private:
  const TableLimits limits_;
  const std::shared_ptr<const Model> start_;
  TrainSettings settings_;
  v1::TrainOptions options_;
  v1::ReadOptions read_;
  std::optional<TrainingReader> reader_;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_TRAINER_TRAINER_H_
