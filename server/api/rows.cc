#include "server/api/rows.h"

#include <algorithm>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/model/predict.h"
#include "server/api/slices.h"
#include "server/decisions/record.h"

namespace nsnt::server {
namespace {

// Work is counted in multiply-adds of a network; this many take about a tenth of a millisecond.
constexpr size_t kQuickWork = 200'000;
constexpr size_t kShortWork = 100 * kQuickWork;
constexpr size_t kWorkPerCell = 100;
constexpr size_t kWorkPerCurve = 100;
constexpr size_t kWorkPerReason = 200;
constexpr size_t kWorkPerExplanation = 20'000;
constexpr size_t kExplanationsPerStep = 256;

// The memory that a reply takes for each byte on the wire, and that a logged cell takes.
constexpr int64_t kMemoryPerReplyByte = 4;
constexpr int64_t kMemoryPerLoggedCell = 60;

// The reply for some rows, with the leaf that each reached.
template <typename Response>
struct Answered {
  Response reply;
  std::vector<int> leaves;
};

absl::StatusOr<Answered<v1::PredictResponse>> AnswerRows(const ServedModel& served,
                                                         const v1::PredictRequest& request,
                                                         const Batch& batch, const Job& job) {
  NSNT_RETURN_IF_ERROR(job.Check());
  NSNT_ASSIGN_OR_RETURN(const ReasonPlan reasons,
                        BindReasons(*served.model, request.reasons(), request.explained_class(),
                                    request.decision_reasons()));
  const TextForm form = request.coded() ? TextForm::kCoded : TextForm::kPlain;
  PredictedBatch predicted = nsnt::Predict(*served.model, batch, request.rule_ids(), form);
  NSNT_RETURN_IF_ERROR(served.explainer.AddReasons(batch, reasons, job, predicted));
  if (request.has_interval()) {
    NSNT_ASSIGN_OR_RETURN(const double multiple, BindInterval(*served.model, request.interval()));
    AddIntervals(*served.model, batch, multiple, predicted.predictions);
  }
  Answered<v1::PredictResponse> answered{.leaves = std::move(predicted.leaves)};
  Identify(served, *answered.reply.mutable_model());
  *answered.reply.mutable_predictions() = std::move(predicted.predictions);
  return answered;
}

absl::StatusOr<Answered<v1::ExplainResponse>> AnswerRows(const ServedModel& served,
                                                         const v1::ExplainRequest& request,
                                                         const Batch& batch, const Job& job) {
  Answered<v1::ExplainResponse> answered;
  Identify(served, *answered.reply.mutable_model());
  NSNT_ASSIGN_OR_RETURN(*answered.reply.mutable_explanations(),
                        served.explainer.Explain(batch, request.options(), job));
  for (const std::string& notice : batch.notices) answered.reply.add_notices(notice);
  for (const v1::Explanation& explanation : answered.reply.explanations()) {
    answered.leaves.push_back(explanation.has_error() ? kNoLeaf : LeafOf(explanation.rule().id()));
  }
  return answered;
}

std::string& IdOf(v1::PredictResponse& reply, int row) {
  auto& ids = *reply.mutable_predictions()->mutable_ids();
  return row < ids.size() ? ids[row] : *ids.Add();
}

std::string& IdOf(v1::ExplainResponse& reply, int row) {
  return *reply.mutable_explanations(row)->mutable_id();
}

// Gives each answered row that has no id one that the decision log can find it by.
template <typename Response>
void AddIds(Backend& backend, Answered<Response>& answered) {
  if (!backend.decisions) return;
  for (int row = 0; row < std::ssize(answered.leaves); ++row) {
    std::string& id = IdOf(answered.reply, row);
    if (id.empty() && answered.leaves[row] != kNoLeaf) id = backend.decisions->NewId();
  }
}

// The last step before a reply is sent.
template <typename Response>
absl::Status Record(Backend& backend, const ServedModel& served, const Batch& batch,
                    const Answered<Response>& answered, RecordedCall call) {
  if (backend.decisions) {
    NSNT_RETURN_IF_ERROR(backend.decisions->Append(
        RecordLines(served.model->schema, batch, answered.leaves, call, answered.reply)));
  }
  if (call.trial) return absl::OkStatus();
  served.traffic->Record(served.model->schema, batch, answered.leaves);
  served.recent.Add(batch.table, answered.leaves);
  return absl::OkStatus();
}

// How many rows to answer in one step, between which a call can be cancelled or found too large.
size_t RowsPerStep(const ServedModel& served, const v1::PredictRequest& request) {
  const Model& model = *served.model;
  if (request.reasons() > 0 && !model.predictor.IsExact()) return kExplanationsPerStep;
  constexpr size_t kOutputsPerStep = 1 << 17;
  constexpr size_t kOutputsPerSentence = 16;
  size_t outputs = 1 + model.schema.classes.size();
  if (request.reasons() > 0) {
    outputs += model.schema.features.size();
    if (!model.policy.reason_texts().empty()) outputs += kOutputsPerSentence * request.reasons();
  }
  return std::max<size_t>(1, kOutputsPerStep / outputs);
}

size_t RowsPerStep(const ServedModel& /*served*/, const v1::ExplainRequest& /*request*/) {
  return kExplanationsPerStep;
}

size_t RowCountAtMost(const v1::Table& table) {
  size_t rows = table.rows_size();
  for (const v1::Column& column : table.columns()) {
    rows = std::max<size_t>(rows, CellCount(column));
  }
  return rows + std::ranges::count_if(table.csv(), [](char c) { return c == '\n' || c == '\r'; });
}

size_t WorkPerRow(const ServedModel& served, const v1::PredictRequest& request) {
  const Model& model = *served.model;
  const Predictor& predictor = model.predictor;
  size_t work = kWorkPerCell * (model.schema.features.size() + model.schema.classes.size());
  if (!predictor.IsExact()) work += served.size.parameters();
  work += kWorkPerCurve * predictor.shape->Curves().items.size() * predictor.objective.ScoreCount();
  if (request.has_interval()) work += kWorkPerCurve * model.intervals.trees.size();
  if (request.reasons() <= 0) return work;
  if (!predictor.IsExact()) return kQuickWork + 1;
  // Reasons go over the row twice more: for its class, and for its contributions.
  return 3 * work + kWorkPerReason * request.reasons();
}

size_t WorkPerRow(const ServedModel& served, const v1::ExplainRequest& request) {
  const auto& parts = request.options().parts();
  const bool contributions =
      parts.empty() || std::ranges::count(parts, v1::EXPLANATION_PART_CONTRIBUTIONS) > 0;
  const bool searches = request.options().has_counterfactual() ||
                        (contributions && !served.model->predictor.IsExact());
  if (searches) return kQuickWork + 1;
  return kWorkPerExplanation + WorkPerRow(served, v1::PredictRequest::default_instance());
}

template <typename Request>
Effort EffortOn(const ServedPtr& served, const Request& settings, const v1::Table& data) {
  if (!served) return Effort::kShort;  // It has to be loaded, or does not exist.
  const size_t work = RowCountAtMost(data) * WorkPerRow(*served, settings);
  if (work <= kQuickWork) return Effort::kInstant;
  return work <= kShortWork ? Effort::kShort : Effort::kLong;
}

absl::Status CheckReplySize(size_t bytes, const Limits& limits) {
  const size_t limit = std::max<size_t>(limits.max_message_bytes, kReplyBytes);
  if (bytes <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("the reply would be over ", limit,
                   " bytes (the server's --max-message-bytes); send fewer rows, or use the "
                   "streaming form of the call"));
}

// Answers a batch too large for one step, and gives up as soon as the reply is too large.
template <typename Response, typename Request>
absl::StatusOr<Answered<Response>> AnswerInSteps(const ServedModel& served, const Request& request,
                                                 const Batch& batch, const Limits& limits,
                                                 Lease& memory, const Job& job) {
  const size_t step = RowsPerStep(served, request);
  Answered<Response> whole;
  size_t bytes = 0;
  for (size_t first = 0; first < batch.table.RowCount(); first += step) {
    NSNT_ASSIGN_OR_RETURN(Answered<Response> part,
                          AnswerRows(served, request, Slice(batch, first, step), job));
    const size_t part_bytes = part.reply.ByteSizeLong();
    bytes += part_bytes;
    NSNT_RETURN_IF_ERROR(CheckReplySize(bytes, limits));
    NSNT_RETURN_IF_ERROR(memory.Grow(kMemoryPerReplyByte * part_bytes));
    if (first == 0) {
      whole = std::move(part);
    } else {
      Append(std::move(part.reply), whole.reply);
      whole.leaves.insert(whole.leaves.end(), part.leaves.begin(), part.leaves.end());
    }
  }
  return whole;
}

template <typename Response, typename Request>
absl::StatusOr<Response> AnswerTable(Backend& backend, const Request& request,
                                     const Caller& caller) {
  const Limits& limits = backend.config.limits;
  NSNT_RETURN_IF_ERROR(CheckRequestId(request.request_id()));
  NSNT_ASSIGN_OR_RETURN(const ServedPtr served, backend.store->Fetch(request.model()));
  Lease memory(backend.memory);
  BatchReader reader(served->model->schema, request.row_options(), request.read(),
                     backend.ReaderLimits(memory), &served->labels);
  thread_local Table last_row;  // Spares the next call an allocation for each column.
  reader.Reuse(std::exchange(last_row, {}));
  NSNT_ASSIGN_OR_RETURN(Batch batch, reader.Read(request.data(), /*last=*/true));
  if (backend.decisions) {
    constexpr size_t kCellsBesideFeatures = 10;
    const size_t cells = batch.table.columns.size() + kCellsBesideFeatures;
    NSNT_RETURN_IF_ERROR(memory.Grow(kMemoryPerLoggedCell * cells * batch.table.RowCount()));
  }
  absl::StatusOr<Answered<Response>> answered =
      batch.table.RowCount() <= RowsPerStep(*served, request)
          ? AnswerRows(*served, request, batch, caller)
          : AnswerInSteps<Response>(*served, request, batch, limits, memory, caller);
  if (!answered.ok()) return answered.status();
  AddIds(backend, *answered);
  NSNT_RETURN_IF_ERROR(CheckReplySize(answered->reply.ByteSizeLong(), limits));
  const RecordedCall call = {caller.name, request.request_id(), request.row_options().trial()};
  NSNT_RETURN_IF_ERROR(Record(backend, *served, batch, *answered, call));
  if (batch.table.RowCount() == 1) last_row = std::move(batch.table);
  return std::move(answered->reply);
}

}  // namespace

absl::StatusOr<v1::PredictResponse> Predict(Backend& backend, const v1::PredictRequest& request,
                                            const Caller& caller) {
  return AnswerTable<v1::PredictResponse>(backend, request, caller);
}

absl::StatusOr<v1::ExplainResponse> Explain(Backend& backend, const v1::ExplainRequest& request,
                                            const Caller& caller) {
  return AnswerTable<v1::ExplainResponse>(backend, request, caller);
}

Effort EffortOf(const Backend& backend, const v1::PredictRequest& request) {
  return EffortOn(backend.store->FindLoaded(request.model()), request, request.data());
}

Effort EffortOf(const Backend& backend, const v1::ExplainRequest& request) {
  return EffortOn(backend.store->FindLoaded(request.model()), request, request.data());
}

template <typename Request, typename Response>
Effort RowStream<Request, Response>::EffortOf(const Request& request) const {
  const v1::Table& data = request.part().data();
  const Effort effort = served_ ? EffortOn(served_, settings_.part(), data)
                                : server::EffortOf(backend_, request.part());
  // A short piece of CSV can complete many rows that the reader has held back.
  return served_ && data.csv().empty() ? effort : std::max(effort, Effort::kShort);
}

template <typename Request, typename Response>
absl::Status RowStream<Request, Response>::Start(const Request& first) {
  settings_ = first;
  auto& settings = *settings_.mutable_part();
  settings.clear_data();
  NSNT_RETURN_IF_ERROR(CheckRequestId(settings.request_id()));
  NSNT_ASSIGN_OR_RETURN(served_, backend_.store->Fetch(settings.model()));
  if constexpr (std::is_same_v<Request, v1::ExplainStreamRequest>) {
    NSNT_RETURN_IF_ERROR(served_->explainer.CheckOptions(settings.options()));
  } else {
    NSNT_RETURN_IF_ERROR(BindReasons(*served_->model, settings.reasons(),
                                     settings.explained_class(), settings.decision_reasons())
                             .status());
  }
  reader_.emplace(served_->model->schema, settings.row_options(), settings.read(),
                  backend_.ReaderLimits(memory_), &served_->labels);
  rows_per_reply_ = RowsPerStep(*served_, settings);
  return absl::OkStatus();
}

template <typename Request, typename Response>
absl::Status RowStream<Request, Response>::Add(const Request& request) {
  if (!reader_) NSNT_RETURN_IF_ERROR(Start(request));
  return Read(request.part().data());
}

template <typename Request, typename Response>
absl::Status RowStream<Request, Response>::Close() {
  if (!reader_) return absl::InvalidArgumentError("the stream ended before its first message");
  closed_ = true;
  return Read(v1::Table::default_instance());
}

template <typename Request, typename Response>
absl::Status RowStream<Request, Response>::Read(const v1::Table& piece) {
  NSNT_ASSIGN_OR_RETURN(batch_, reader_->Read(piece, closed_));
  next_row_ = 0;
  return absl::OkStatus();
}

template <typename Request, typename Response>
absl::StatusOr<Response> RowStream<Request, Response>::Next(const Caller& caller) {
  // The size of a reply is known only once it is made: one that is too large is made again.
  for (size_t count = rows_per_reply_;;) {
    std::optional<Batch> slice;
    if (next_row_ > 0 || count < batch_.table.RowCount()) slice = Slice(batch_, next_row_, count);
    const Batch& rows = slice ? *slice : batch_;
    NSNT_ASSIGN_OR_RETURN(auto answered, AnswerRows(*served_, settings_.part(), rows, caller));
    AddIds(backend_, answered);
    const size_t bytes = answered.reply.ByteSizeLong();
    count = rows.table.RowCount();
    if (bytes > kReplyBytes && count > 1) {
      rows_per_reply_ = count = std::max<size_t>(1, count * (kReplyBytes / 2) / bytes);
      continue;
    }
    if (bytes < kReplyBytes / 4) {
      rows_per_reply_ = std::min(2 * rows_per_reply_, RowsPerStep(*served_, settings_.part()));
    }
    const RecordedCall call = {caller.name, settings_.part().request_id(),
                               settings_.part().row_options().trial()};
    NSNT_RETURN_IF_ERROR(Record(backend_, *served_, rows, answered, call));
    next_row_ += count;
    batch_.notices.clear();
    replied_ = true;
    Response response;
    *response.mutable_part() = std::move(answered.reply);
    if constexpr (std::is_same_v<Response, v1::PredictStreamResponse>) {
      response.set_first_row(rows.first_row);
    }
    if (!HasReply()) {  // An idle stream holds no rows.
      batch_ = {};
      memory_.Clear();
    }
    return response;
  }
}

template class RowStream<v1::PredictStreamRequest, v1::PredictStreamResponse>;
template class RowStream<v1::ExplainStreamRequest, v1::ExplainStreamResponse>;

}  // namespace nsnt::server
