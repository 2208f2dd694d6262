// Takes any bytes as a request to a server with a few models. The first byte picks the call, and
// the rest is its message. A request may be refused, but never as the server's own fault.
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "tests/fuzz/sample_server.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static nsnt::server::SampleServer server;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  if (input.empty()) return 0;
  const absl::Status status = nsnt::server::Dispatch(server.backend, input[0], input.substr(1));
  if (absl::IsInternal(status) || absl::IsUnknown(status) || absl::IsDataLoss(status)) std::abort();
  return 0;
}
