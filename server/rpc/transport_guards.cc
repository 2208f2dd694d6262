#include "server/rpc/transport_guards.h"

#include <dlfcn.h>
#include <sys/socket.h>
#include <unistd.h>
#include <zlib.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstddef>

#include "server/runtime/memory.h"
#include "server/runtime/quotas.h"
#include "server/runtime/time_slice.h"

namespace nsnt::server {
namespace {

size_t most_inflated_bytes = INT_MAX;

template <typename Function>
Function* Original(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

// Whether the transport may keep `bytes` more, which belong to a message of at least `message`
// bytes.
bool MayBuffer(size_t bytes, size_t message) {
  static std::atomic<size_t> unchecked = 0;
  if (unchecked.fetch_add(bytes) + bytes < kUncheckedBytes) return true;
  if (HasMemoryFor(0, kShareForLargeReads)) {
    unchecked = 0;
    return true;
  }
  return message <= kSmallMessageBytes && HasMemoryFor(0, kShareForAnyRead);
}

}  // namespace

void LimitInflation(int bytes) { most_inflated_bytes = bytes; }

}  // namespace nsnt::server

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

// Ends the stream early once it is over the limit, so that gRPC refuses it for its size.
int inflate(z_streamp stream, int flush) {
  using namespace nsnt::server;
  static auto* const original = Original<decltype(inflate)>("inflate");
  const size_t before = stream->total_out;
  if (before > most_inflated_bytes) {
    stream->avail_in = 0;
    return Z_STREAM_END;
  }
  const int result = original(stream, flush);
  return MayBuffer(stream->total_out - before, stream->total_out) ? result : Z_MEM_ERROR;
}

// Breaks a connection that pours in data when memory is nearly gone.
ssize_t recvmsg(int socket, msghdr* message, int flags) {
  using namespace nsnt::server;
  static auto* const original = Original<decltype(recvmsg)>("recvmsg");
  const ssize_t count = original(socket, message, flags);
  if (count <= 0 || MayBuffer(count, count)) return count;
  errno = ENOBUFS;
  return -1;
}

// Turns callers away while gRPC has its share of the descriptors; the rest are for the HTTP ports
// and for files. The system gives the lowest free number, so that tells how many are in use.
int accept4(int socket, sockaddr* address, socklen_t* length, int flags) {
  using namespace nsnt::server;
  static auto* const original = Original<decltype(accept4)>("accept4");
  for (;;) {
    const int accepted = original(socket, address, length, flags);
    if (accepted < 0 && errno != EINTR) errno = EAGAIN;
    if (accepted < 0 || accepted < UsableDescriptors() * 5 / 8) return accepted;
    close(accepted);
  }
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
