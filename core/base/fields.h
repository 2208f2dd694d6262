// Sets the fields of messages from the command's flags and from JSON, spelled as ToJson spells
// them. Every error is INVALID_ARGUMENT, and says what was expected.
#ifndef NSNT_CORE_BASE_FIELDS_H_
#define NSNT_CORE_BASE_FIELDS_H_

#include <google/protobuf/message.h>
#include <google/protobuf/struct.pb.h>

#include <string>

#include "absl/status/status.h"

namespace nsnt {

// The words of an enum, without its unspecified value: "soft|paper".
std::string EnumWords(const google::protobuf::EnumDescriptor& type);

// The field at a dotted `path` such as "network.epochs", which must exist.
const google::protobuf::FieldDescriptor& FindField(const google::protobuf::Message& message,
                                                   const std::string& path);

// Sets the field at `path` from UTF-8 `text`, or appends to it if it is a list. A map takes
// KEY=VALUE.
absl::Status SetField(google::protobuf::Message& message, const std::string& path,
                      const std::string& text);

// Sets the fields that `object` names. Protobuf's own parser takes other names for enums, and
// silently drops a null from a list.
absl::Status FillMessage(const google::protobuf::Struct& object,
                         google::protobuf::Message& message);

}  // namespace nsnt

#endif  // NSNT_CORE_BASE_FIELDS_H_
