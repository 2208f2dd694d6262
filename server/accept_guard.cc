// Stands in for the C library's accept4, because gRPC 1.51 has no limit on connections and never
// accepts again once it has run out of descriptors. Nothing refers to this file: it can go when
// test_the_grpc_port_outlives_a_flood_of_connections passes without it.
#include <dlfcn.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "server/runtime/linux.h"

// Turns callers away while gRPC has its share of the descriptors; the rest are for the HTTP ports
// and for files. The system gives the lowest free number, so that tells how many are in use.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int accept4(int socket, sockaddr* address, socklen_t* length, int flags) {
  static auto* const original = reinterpret_cast<decltype(accept4)*>(dlsym(RTLD_NEXT, "accept4"));
  for (;;) {
    const int accepted = original(socket, address, length, flags);
    if (accepted < 0 && errno != EINTR) errno = EAGAIN;
    if (accepted < 0 || accepted < nsnt::server::UsableDescriptors() * 5 / 8) return accepted;
    close(accepted);
  }
}
