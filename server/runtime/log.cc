#include "server/runtime/log.h"

#include <array>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "absl/time/clock.h"
#include "absl/time/time.h"

namespace nsnt::server {

void Log(Level level, std::string_view event, absl::Span<const LogField> fields) {
  constexpr std::array kLevels = {"info", "warning", "error"};
  nlohmann::ordered_json entry;
  entry["time"] = absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone());
  entry["level"] = kLevels[static_cast<size_t>(level)];
  entry["event"] = std::string(event);
  for (const LogField& field : fields) {
    std::visit([&](const auto& value) { entry[field.name] = value; }, field.value);
  }
  const std::string line = entry.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  std::fputs((line + "\n").c_str(), stderr);
}

}  // namespace nsnt::server
