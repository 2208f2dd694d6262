// The memory budget may refuse any allocation of a call. Each sample request is made again and
// again, with a refusal at another point each time.
#include <gtest/gtest.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <new>
#include <string>

#include "tests/server/sample_server.h"

namespace {

// Counts this thread's refusable allocations down, and the one that reaches zero is refused.
thread_local int64_t countdown = 0;

}  // namespace

void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  const bool refusable = nsnt::Refusable::Now() && nsnt::server::IsSafeToRefuse(bytes);
  return refusable && --countdown == 0 ? nullptr : std::malloc(bytes);
}

void* operator new(size_t bytes) {
  if (void* const block = operator new(bytes, std::nothrow)) return block;
  throw std::bad_alloc();
}

void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t /*bytes*/) noexcept { std::free(block); }

// Protobuf loses the parts of a message that it was copying or adding when it was refused.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const char* __lsan_default_suppressions() { return "leak:protobuf\nleak:.pb.cc\n"; }

namespace nsnt::server {
namespace {

std::string Encode(const std::string& type, const std::string& text) {
  namespace pb = google::protobuf;
  const pb::Descriptor* descriptor =
      pb::DescriptorPool::generated_pool()->FindMessageTypeByName("nsnt.v1." + type);
  const std::unique_ptr<pb::Message> message(
      pb::MessageFactory::generated_factory()->GetPrototype(descriptor)->New());
  EXPECT_TRUE(pb::TextFormat::ParseFromString(text, message.get()));
  return message->SerializeAsString();
}

TEST(RefusedMemory, FailsThatCallAndNoOther) {
  constexpr int64_t kPoints = 1000;
  SampleServer server;
  std::ifstream seeds("tests/fuzz/request_seeds.txt");
  int refusals = 0;
  for (std::string call, type, text; std::getline(seeds >> call >> type, text);) {
    if (call == "#") continue;
    SCOPED_TRACE(type + text);
    const std::string bytes = Encode(type, text);
    const auto attempt = [&](int64_t refused) {
      countdown = refused;
      return Guarded([&] { return Dispatch(server.backend, call[0], bytes); }).code();
    };
    const absl::StatusCode usual = attempt(0);
    const int64_t allocations = -countdown;
    for (int64_t point = 1; point <= allocations; point += 1 + allocations / kPoints) {
      const absl::StatusCode code = attempt(point);
      refusals += code == absl::StatusCode::kResourceExhausted ? 1 : 0;
      EXPECT_TRUE(code == usual || code == absl::StatusCode::kResourceExhausted) << point;
    }
    EXPECT_EQ(attempt(0), usual);
  }
  EXPECT_GT(refusals, 5 * kPoints);
  EXPECT_EQ(server.backend.store->FaultCount(), 0);
}

}  // namespace
}  // namespace nsnt::server
