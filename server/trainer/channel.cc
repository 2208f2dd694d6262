#include "server/trainer/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "core/base/status_macros.h"

namespace nsnt::server {
namespace {

using FrameHead = std::array<uint64_t, 2>;  // The kind and the size.

// Calls move(done), which acts as send or recv does, until `size` bytes have been moved.
template <typename Move>
absl::Status MoveAll(const Channel& channel, int16_t event, size_t size, const Move& move) {
  constexpr int kCheckMilliseconds = 10;
  for (size_t done = 0; done < size;) {
    if (channel.check) NSNT_RETURN_IF_ERROR(channel.check());
    pollfd wanted = {.fd = channel.socket, .events = event};
    if (poll(&wanted, 1, channel.check ? kCheckMilliseconds : -1) <= 0) continue;
    const ssize_t count = move(done);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) continue;
    if (count <= 0) return absl::AbortedError("the other process has gone");
    done += count;
  }
  return absl::OkStatus();
}

absl::Status SendAll(const Channel& channel, const void* bytes, size_t size) {
  return MoveAll(channel, POLLOUT, size, [&](size_t done) {
    return send(channel.socket, static_cast<const char*>(bytes) + done, size - done,
                MSG_DONTWAIT | MSG_NOSIGNAL);
  });
}

absl::Status ReceiveAll(const Channel& channel, void* bytes, size_t size) {
  return MoveAll(channel, POLLIN, size, [&](size_t done) {
    return recv(channel.socket, static_cast<char*>(bytes) + done, size - done, MSG_DONTWAIT);
  });
}

}  // namespace

absl::Status Channel::Send(Frame::Kind kind, std::string_view bytes) const {
  const FrameHead head = {static_cast<uint64_t>(kind), bytes.size()};
  NSNT_RETURN_IF_ERROR(SendAll(*this, head.data(), sizeof(head)));
  return SendAll(*this, bytes.data(), bytes.size());
}

absl::StatusOr<Frame> Channel::Receive() const {
  FrameHead head = {};
  NSNT_RETURN_IF_ERROR(ReceiveAll(*this, head.data(), sizeof(head)));
  Frame frame = {static_cast<Frame::Kind>(head[0]), std::string(head[1], '\0')};
  NSNT_RETURN_IF_ERROR(ReceiveAll(*this, frame.bytes.data(), frame.bytes.size()));
  return frame;
}

}  // namespace nsnt::server
