// The server's log: one JSON object a line, on stderr. Never pass a token, a feature value, or the
// message of an error about a caller's data, which may quote one.
#ifndef NSNT_SERVER_RUNTIME_LOG_H_
#define NSNT_SERVER_RUNTIME_LOG_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "absl/types/span.h"

namespace nsnt::server {

enum class Level { kInfo, kWarning, kError };

struct LogField {
  std::string name;
  std::variant<std::string, int64_t, double, bool> value;
};

// Writes the time, `level`, `event` and `fields`. Thread-safe.
void Log(Level level, std::string_view event, absl::Span<const LogField> fields = {});

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RUNTIME_LOG_H_
