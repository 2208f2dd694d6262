#include "server/api/backend.h"

#include <cstdint>
#include <utility>

#include "core/base/advice.h"

namespace nsnt::server {

constexpr Pace::Seconds kPatience(5);

Backend::Backend(Config settings, Tokens accepted, std::unique_ptr<Store> opened,
                 std::unique_ptr<DecisionLog> log)
    : config(std::move(settings)),
      tokens(std::move(accepted)),
      store(std::move(opened)),
      decisions(std::move(log)),
      metrics(*store),
      training_slots(config.limits.max_trainings + config.limits.max_queued_trainings, kPatience),
      upload_slots(config.limits.max_uploads, kPatience),
      memory_holders(SIZE_MAX, kPatience),
      trainers(config.limits.max_trainings,
               config.limits.max_trainings + config.limits.max_queued_trainings,
               config.training_niceness),
      writer(1, config.limits.max_queued_calls),
      deleter(1, config.limits.max_queued_calls),
      workers(2 * config.threads, config.limits.max_queued_calls, config.training_niceness / 2),
      express(2 * config.threads, config.limits.max_queued_calls) {}

absl::Status CheckRequestId(const std::string& id) {
  constexpr size_t kLongest = 128;
  if (id.size() <= kLongest) return absl::OkStatus();
  return InvalidArgument(Option("request_id"), " is longer than ", kLongest, " bytes");
}

void Identify(const ServedModel& served, v1::ModelVersion& version) {
  version.set_name(served.name);
  version.set_version(served.version);
  version.set_hash(served.hash);
}

}  // namespace nsnt::server
