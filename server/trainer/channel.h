#ifndef NSNT_SERVER_TRAINER_CHANNEL_H_
#define NSNT_SERVER_TRAINER_CHANNEL_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace nsnt::server {

// Both ends are the same program, so a plain struct travels as its bytes.
struct Frame {
  enum class Kind : uint8_t {
    // To the worker, in this order.
    kSettings,    // A TrainerSettings.
    kStartModel,  // The file of the model to start from; empty for none.
    kPart,        // A v1::TrainRequest. Each is answered before the next is sent.
    kTrain,
    // From the worker, which exits after a model or an error.
    kAccepted,
    kProgress,  // A v1::TrainProgress.
    kModel,     // Its file.
    kError,     // One byte of status code, and a v1::Advice.
  };

  Kind kind{};
  std::string bytes;
};

// One end of the socket between the server and a worker. Its calls give ABORTED once the other end
// has closed.
struct Channel {
  absl::Status Send(Frame::Kind kind, std::string_view bytes = {}) const;
  absl::StatusOr<Frame> Receive() const;

  int socket = -1;
  // If set, it is called at least every 10 ms of a wait, and its error ends the wait.
  std::function<absl::Status()> check;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_TRAINER_CHANNEL_H_
