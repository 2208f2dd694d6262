#include "server/api/backend.h"

#include <utility>

namespace nsnt::server {

Backend::Backend(Config settings, Tokens accepted, std::unique_ptr<Store> opened)
    : config(std::move(settings)),
      tokens(std::move(accepted)),
      store(std::move(opened)),
      metrics(*store),
      training_slots(config.limits.max_trainings + config.limits.max_queued_trainings),
      upload_slots(config.limits.max_uploads),
      // Twice the CPUs, so that a few long calls do not hold up all the short ones.
      workers(2 * config.threads, config.limits.max_queued_calls),
      trainers(config.limits.max_trainings,
               config.limits.max_trainings + config.limits.max_queued_trainings,
               config.training_niceness),
      writer(1, config.limits.max_queued_calls) {}

void Identify(const ServedModel& served, v1::ModelVersion& version) {
  version.set_name(served.name);
  version.set_version(served.version);
  version.set_hash(served.hash);
}

}  // namespace nsnt::server
