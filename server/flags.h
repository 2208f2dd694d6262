#ifndef NSNT_SERVER_FLAGS_H_
#define NSNT_SERVER_FLAGS_H_

#include <variant>

#include "server/config.h"

namespace nsnt::server {

// The configuration that the flags and NSNT_* variables give; or, once help or an error has been
// printed, the exit code.
std::variant<Config, int> ParseFlags(int argc, const char* const* argv);

}  // namespace nsnt::server

#endif  // NSNT_SERVER_FLAGS_H_
