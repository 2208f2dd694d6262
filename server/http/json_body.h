// Reads the JSON of a request. Bad input is INVALID_ARGUMENT, and says where.
#ifndef NSNT_SERVER_HTTP_JSON_BODY_H_
#define NSNT_SERVER_HTTP_JSON_BODY_H_

#include <google/protobuf/message.h>
#include <google/protobuf/struct.pb.h>

#include <string_view>

#include "absl/status/statusor.h"
#include "server/config.h"

namespace nsnt::server {

// The object that `json` holds. A key given twice is an error. NaN, which Python writes for a
// missing value, is read as null.
absl::StatusOr<google::protobuf::Struct> ParseObject(std::string_view json, const Limits& limits);

// Sets the fields of `message` from `object`, in the form that ToJson writes. Protobuf's own parser
// takes other names for enums, and silently drops a null from a list. `message` has no integer or
// map field.
absl::Status FillMessage(const google::protobuf::Struct& object,
                         google::protobuf::Message& message);

}  // namespace nsnt::server

#endif  // NSNT_SERVER_HTTP_JSON_BODY_H_
