#ifndef NSNT_CLIENT_CLI_POLICY_FLAGS_H_
#define NSNT_CLIENT_CLI_POLICY_FLAGS_H_

#include <google/protobuf/message.h>

#include <string>

#include "client/cli/parser.h"

namespace nsnt::cli {

// The flags of the v1::Policy at `path` in `request`, such as "options.policy". They refer to
// `request`, which must outlive them.
FlagGroup PolicyFlags(google::protobuf::Message& request, const std::string& path);

}  // namespace nsnt::cli

#endif  // NSNT_CLIENT_CLI_POLICY_FLAGS_H_
