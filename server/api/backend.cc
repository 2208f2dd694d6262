#include "server/api/backend.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <utility>

#include "core/base/advice.h"

namespace nsnt::server {
namespace {

constexpr int64_t kMemoryStep = 256 << 10;
// Beyond one for each place, so that aliases can move while every training and upload waits.
constexpr size_t kSpareWaitingThreads = 4;

int64_t TrainingPlaces(const Limits& limits) {
  return limits.max_trainings + limits.max_queued_trainings;
}

Budget MakeBudget(const Limits& limits, int64_t capacity, int64_t step, const char* refusal) {
  return Budget({capacity, step, std::chrono::seconds(limits.idle_seconds), refusal});
}

}  // namespace

Backend::Backend(Config settings, Tokens accepted, std::unique_ptr<Store> opened,
                 std::unique_ptr<DecisionLog> log)
    : config(std::move(settings)),
      tokens(std::move(accepted)),
      store(std::move(opened)),
      decisions(std::move(log)),
      metrics(*store, config.limits.max_memory),
      memory(MakeBudget(config.limits, config.limits.MemoryForWork(), kMemoryStep,
                        "the server has too little memory for this; send less data at once, or "
                        "try again later (the server's --max-memory)")),
      training_places(MakeBudget(
          config.limits, TrainingPlaces(config.limits), 1,
          "the training queue is full; try again later (the server's --max-queued-trainings)")),
      upload_places(MakeBudget(
          config.limits, config.limits.max_uploads, 1,
          "too many uploads are in progress; try again later (the server's --max-uploads)")),
      trainings(config.limits.max_trainings),
      short_calls(2 * config.threads, config.limits.max_queued_calls),
      long_calls(2 * config.threads, config.limits.max_queued_calls, config.training_niceness / 2),
      waiting_calls(
          TrainingPlaces(config.limits) + config.limits.max_uploads + kSpareWaitingThreads,
          config.limits.max_queued_calls) {}

absl::Status CheckRequestId(const std::string& id) {
  constexpr size_t kLongest = 128;
  if (id.size() <= kLongest) return absl::OkStatus();
  return InvalidArgument(Option("request_id"), " is longer than ", kLongest, " bytes");
}

TableLimits Backend::ReaderLimits(Lease& lease) const {
  // Kept cells are copied a few times on their way into a reply.
  constexpr int64_t kKeptShare = 16;
  TableLimits table = config.limits.table;
  table.memory = &lease;
  table.max_kept_bytes = std::min(std::max<int64_t>(config.limits.max_message_bytes, kReplyBytes),
                                  config.limits.max_memory / kKeptShare);
  return table;
}

void Identify(const VersionFacts& facts, v1::ModelVersion& version) {
  version.set_name(facts.name);
  version.set_version(facts.version);
  version.set_hash(facts.hash);
}

}  // namespace nsnt::server
