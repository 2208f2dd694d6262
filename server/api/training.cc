#include "server/api/training.h"

#include <chrono>
#include <memory>
#include <utility>

#include "core/base/advice.h"
#include "core/base/status_macros.h"
#include "core/data/schema_proto.h"

namespace nsnt::server {
namespace {

absl::Status ServerIsStopping() {
  return absl::UnavailableError("the server is stopping, and nothing was saved; train again");
}

// Runs `work`, which returns a StatusOr, as Guarded does.
template <typename Work>
absl::StatusOr<ServedPtr> GuardedSave(const Work& work) {
  ServedPtr saved;
  NSNT_RETURN_IF_ERROR(Guarded([&]() -> absl::Status {
    NSNT_ASSIGN_OR_RETURN(saved, work());
    return absl::OkStatus();
  }));
  return saved;
}

}  // namespace

void Training::DropWorker() {
  worker_.reset();
  training_place_.Clear();
  if (std::exchange(queued_, false)) backend_.metrics.AddTrainings(/*waiting=*/-1, /*running=*/0);
}

FactsPtr Training::FindSaved() const {
  return backend_.store->VersionsOf(name_)->FindRequest(stamp_.request_id);
}

// A version that an older release saved has no digest to compare.
absl::Status Training::CheckSameRequest(const std::string& earlier_digest) const {
  if (earlier_digest.empty() || earlier_digest == stamp_.request_digest) return absl::OkStatus();
  return Advice("this ", Option("request_id"), " has been used to train ", name_,
                " with other data or options; give a new one")
      .ToStatus(absl::StatusCode::kFailedPrecondition);
}

absl::Status Training::Start(const Request& first) {
  NSNT_RETURN_IF_ERROR(backend_.store->CheckWritable());
  NSNT_RETURN_IF_ERROR(CheckName(first.name()));
  NSNT_RETURN_IF_ERROR(CheckRequestId(first.request_id()));
  name_ = first.name();
  stamp_.request_id = first.request_id();
  if (!stamp_.request_id.empty()) digest_.emplace(first);
  // A run saves its version before it leaves the queue, so in this order neither is missed.
  earlier_ = backend_.trainings.Find(name_, stamp_.request_id);
  if (earlier_ || FindSaved()) return upload_place_.Resize(1);

  ServedPtr start;
  if (!first.start_from().empty()) {
    NSNT_ASSIGN_OR_RETURN(start, backend_.store->Fetch(first.start_from()));
  }
  NSNT_RETURN_IF_ERROR(training_place_.Resize(1));
  queued_ = true;
  backend_.metrics.AddTrainings(/*waiting=*/1, /*running=*/0);
  const Config& config = backend_.config;
  worker_.emplace(backend_.memory, caller_.idle);
  return worker_->Start({config.limits.table, config.limits.max_leaves, config.threads},
                        start ? start->model.get() : nullptr, config.training_niceness, caller_);
}

absl::Status Training::Add(const Request& request) {
  NSNT_RETURN_IF_ERROR(Count(request));
  if (IsFirstMessage()) NSNT_RETURN_IF_ERROR(Start(request));
  if (digest_) digest_->Add(request);
  if (!worker_) return absl::OkStatus();
  return backend_.stopping ? ServerIsStopping() : worker_->Add(request, caller_);
}

absl::StatusOr<ServedPtr> Training::TrainAndSave(const Job& job) {
  const auto start = std::chrono::steady_clock::now();
  queued_ = false;
  backend_.metrics.AddTrainings(/*waiting=*/-1, /*running=*/1);
  absl::StatusOr<ServedPtr> saved = GuardedSave([&]() -> absl::StatusOr<ServedPtr> {
    NSNT_ASSIGN_OR_RETURN(const std::shared_ptr<const Model> model, worker_->Finish(job));
    return backend_.store->Save(name_, *model, stamp_, {job, caller_.name});
  });
  if (!saved.ok() && backend_.stopping) saved = ServerIsStopping();
  const int64_t peak_bytes = worker_->PeakBytes();
  DropWorker();

  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  backend_.metrics.AddTrainings(/*waiting=*/0, /*running=*/-1);
  backend_.metrics.RecordTraining(saved.status().code(), took.count());
  Log(saved.ok() ? Level::kInfo : Level::kWarning, "training_ended",
      {{"model", name_},
       {"status", absl::StatusCodeToString(saved.status().code())},
       {"seconds", took.count()},
       {"peak_bytes", peak_bytes}});
  return saved;
}

absl::StatusOr<ServedPtr> Training::Lead(const RunPtr& run, const Job& caller) {
  const auto cancelled = [&] {
    return backend_.stopping || run->cancelled || (run->request_id.empty() && caller.Cancelled());
  };
  const auto report = [&](std::string_view stage, double fraction) {
    backend_.trainings.Report(*run, stage, fraction);
    caller.Report(stage, fraction);
  };
  const Job job = {.cancelled = cancelled, .on_progress = report};
  // The call that this one repeats may have ended during this one's upload.
  if (const FactsPtr saved = FindSaved()) return backend_.store->Load(saved);
  NSNT_RETURN_IF_ERROR(backend_.trainings.AwaitTurn(run, job));
  return TrainAndSave(job);
}

absl::StatusOr<ServedPtr> Training::Obtain(const Job& job) {
  if (worker_) {
    const auto run = std::make_shared<TrainingRun>(name_, stamp_.request_id, stamp_.request_digest);
    earlier_ = backend_.trainings.Join(run);
    if (earlier_ == run) {
      absl::StatusOr<ServedPtr> saved = GuardedSave([&] { return Lead(run, job); });
      backend_.trainings.End(run, saved.status());
      return saved;
    }
    worker_.reset();
  }
  if (earlier_) {
    NSNT_RETURN_IF_ERROR(CheckSameRequest(earlier_->request_digest));
    NSNT_RETURN_IF_ERROR(backend_.trainings.Follow(*earlier_, job));
  }
  if (const FactsPtr saved = FindSaved()) return backend_.store->Load(saved);
  return absl::NotFoundError("the version that this request made has just been deleted");
}

absl::StatusOr<v1::TrainResponse> Training::Finish(const Job& job) {
  NSNT_RETURN_IF_ERROR(CheckStarted());
  if (digest_) stamp_.request_digest = digest_->Finish();
  const absl::StatusOr<ServedPtr> obtained = Obtain(job);
  if (absl::IsCancelled(obtained.status()) && backend_.stopping) return ServerIsStopping();
  NSNT_RETURN_IF_ERROR(obtained.status());
  const ServedModel& saved = **obtained;
  NSNT_RETURN_IF_ERROR(CheckSameRequest(saved.stamp.request_digest));
  v1::TrainResponse response;
  Identify(saved, *response.mutable_model());
  *response.mutable_schema() = ToProto(saved.model->schema);
  *response.mutable_size() = saved.size;
  response.set_exact(saved.exact);
  *response.mutable_report() = saved.model->report;
  return response;
}

absl::StatusOr<v1::CancelTrainingResponse> CancelTraining(
    Backend& backend, const v1::CancelTrainingRequest& request) {
  NSNT_RETURN_IF_ERROR(CheckName(request.name()));
  const RunPtr run = backend.trainings.Find(request.name(), request.request_id());
  if (!run) return absl::NotFoundError("this server has no training with that name and id");
  run->cancelled = true;
  return v1::CancelTrainingResponse();
}

}  // namespace nsnt::server
