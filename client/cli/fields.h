// The fields of messages as the command spells them.
#ifndef NSNT_CLIENT_CLI_FIELDS_H_
#define NSNT_CLIENT_CLI_FIELDS_H_

#include <google/protobuf/message.h>

#include <string>

#include "absl/status/status.h"

namespace nsnt::cli {

// The words of an enum, without its unspecified value: "soft|paper".
std::string EnumWords(const google::protobuf::EnumDescriptor& type);

// The field at a dotted `path` such as "network.epochs", which must exist.
const google::protobuf::FieldDescriptor& FindField(const google::protobuf::Message& message,
                                                   const std::string& path);

// Sets the field at `path` from a flag's text, or appends to it if it is a list. A map takes
// KEY=VALUE. INVALID_ARGUMENT says what was expected.
absl::Status SetField(google::protobuf::Message& message, const std::string& path,
                      const std::string& text);

}  // namespace nsnt::cli

#endif  // NSNT_CLIENT_CLI_FIELDS_H_
