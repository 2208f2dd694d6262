#include "server/trainer/worker_main.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <new>
#include <string>
#include <thread>

#include "core/base/advice.h"
#include "core/base/status_macros.h"
#include "core/model/model_file.h"
#include "server/runtime/linux.h"
#include "server/trainer/channel.h"
#include "server/trainer/trainer.h"

namespace nsnt::server {
namespace {

// However the server ends, the system closes its end of the socket.
void ExitWithServer() {
  std::thread([] {
    pollfd hang_up = {.fd = STDIN_FILENO};
    while (poll(&hang_up, 1, -1) <= 0) {
    }
    _exit(1);
  }).detach();
}

absl::StatusOr<std::shared_ptr<const Model>> TrainWithProgress(Trainer& trainer, int threads,
                                                               const Channel& server) {
  constexpr double kLeastStep = 0.005;
  std::mutex mutex;
  v1::TrainProgress told;
  const auto report = [&](std::string_view stage, double fraction) {
    const std::lock_guard lock(mutex);
    if (stage == told.stage() && fraction < told.fraction() + kLeastStep) return;
    told.set_stage(std::string(stage));
    told.set_fraction(std::max(fraction, told.fraction()));
    server.Send(Frame::Kind::kProgress, told.SerializeAsString()).IgnoreError();
  };
  return trainer.Finish({.threads = threads, .on_progress = report});
}

absl::Status ServeTraining(const Channel& server) {
  TrainerSettings settings;
  NSNT_ASSIGN_OR_RETURN(Frame frame, server.Receive());
  std::memcpy(&settings, frame.bytes.data(), std::min(sizeof(settings), frame.bytes.size()));
  NSNT_ASSIGN_OR_RETURN(frame, server.Receive());
  DecodedModel start;
  if (!frame.bytes.empty()) {
    NSNT_ASSIGN_OR_RETURN(start, DecodeModel(frame.bytes));
  }
  Trainer trainer(settings, start.model);
  for (;;) {
    NSNT_ASSIGN_OR_RETURN(frame, server.Receive());
    if (frame.kind == Frame::Kind::kTrain) break;
    v1::TrainRequest part;
    if (!part.ParseFromString(frame.bytes)) return absl::InternalError("a part does not parse");
    NSNT_RETURN_IF_ERROR(trainer.Add(part));
    NSNT_RETURN_IF_ERROR(server.Send(Frame::Kind::kAccepted));
  }
  NSNT_ASSIGN_OR_RETURN(const auto model, TrainWithProgress(trainer, settings.threads, server));
  return server.Send(Frame::Kind::kModel, EncodeModel(*model).bytes);
}

}  // namespace

int WorkerMain() {
  BecomeWorkerProcess("nsnt-trainer");
  ExitWithServer();
  std::set_new_handler([] { _exit(kOutOfMemoryExitCode); });
  const Channel server = {.socket = STDIN_FILENO};
  try {
    const absl::Status status = ServeTraining(server);
    if (status.ok()) return 0;
    const std::string error =
        static_cast<char>(status.code()) + Advice(status).proto().SerializeAsString();
    return server.Send(Frame::Kind::kError, error).ok() ? 0 : 1;
  } catch (const std::bad_alloc&) {  // Eigen does not use operator new.
    return kOutOfMemoryExitCode;
  }
}

}  // namespace nsnt::server
