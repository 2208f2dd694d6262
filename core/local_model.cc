#include <iterator>
#include <utility>

#include "core/base/status_macros.h"
#include "core/data/read/reader.h"
#include "core/data/schema_proto.h"
#include "core/explain/explainer.h"
#include "core/include/nsnt/core.h"
#include "core/model/model_file.h"
#include "core/model/predict.h"
#include "core/train/train.h"

namespace nsnt {

struct LocalModel::State {
  explicit State(std::shared_ptr<const Model> shared)
      : model(std::move(shared)), explainer(model) {}

  absl::StatusOr<Batch> Read(const v1::Table& data, const v1::RowOptions& row_options,
                             const v1::ReadOptions& read) const {
    return BatchReader(model->schema, row_options, read, TableLimits()).Read(data, /*last=*/true);
  }

  std::shared_ptr<const Model> model;
  Explainer explainer;
};

LocalModel::LocalModel(std::shared_ptr<const State> state) : state_(std::move(state)) {}

absl::StatusOr<LocalModel> LocalModel::Train(const v1::Table& data, const v1::TrainOptions& options,
                                             const LocalTrainSettings& settings) {
  if (settings.threads < 1) return absl::InvalidArgumentError("threads must be 1 or more");
  NSNT_RETURN_IF_ERROR(CheckOptions(options, TrainSettings()));
  TrainingReader reader(options, settings.read, TableLimits());
  NSNT_RETURN_IF_ERROR(reader.Add(data));
  if (settings.validation.ByteSizeLong() > 0) {
    NSNT_RETURN_IF_ERROR(reader.AddValidation(settings.validation));
  }
  const Job job{.threads = settings.threads};
  NSNT_ASSIGN_OR_RETURN(TrainingTable table, reader.Finish(job));
  NSNT_ASSIGN_OR_RETURN(auto model, nsnt::Train(std::move(table), options, TrainSettings(), job));
  return LocalModel(std::make_shared<const State>(std::move(model)));
}

absl::StatusOr<LocalModel> LocalModel::Load(std::string_view bytes) {
  NSNT_ASSIGN_OR_RETURN(DecodedModel decoded, DecodeModel(bytes));
  return LocalModel(std::make_shared<const State>(std::move(decoded.model)));
}

std::string LocalModel::Save() const { return EncodeModel(*state_->model).bytes; }

absl::StatusOr<v1::Predictions> LocalModel::Predict(const v1::Table& data,
                                                    const v1::RowOptions& row_options,
                                                    const v1::ReadOptions& read) const {
  NSNT_ASSIGN_OR_RETURN(const Batch batch, state_->Read(data, row_options, read));
  return nsnt::Predict(*state_->model, batch, /*with_rule_ids=*/true).predictions;
}

absl::StatusOr<std::vector<v1::Explanation>> LocalModel::Explain(
    const v1::Table& data, const v1::ExplainOptions& options, const v1::RowOptions& row_options,
    const v1::ReadOptions& read) const {
  NSNT_ASSIGN_OR_RETURN(const Batch batch, state_->Read(data, row_options, read));
  NSNT_ASSIGN_OR_RETURN(Explanations rows, state_->explainer.Explain(batch, options, Job()));
  return std::vector<v1::Explanation>(std::make_move_iterator(rows.begin()),
                                      std::make_move_iterator(rows.end()));
}

v1::Schema LocalModel::schema() const { return ToProto(state_->model->schema); }

v1::TrainingReport LocalModel::report() const { return state_->model->report; }

}  // namespace nsnt
