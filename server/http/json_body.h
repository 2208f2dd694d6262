// Reads the JSON of a request. Bad input is INVALID_ARGUMENT, and says where.
#ifndef NSNT_SERVER_HTTP_JSON_BODY_H_
#define NSNT_SERVER_HTTP_JSON_BODY_H_

#include <google/protobuf/struct.pb.h>

#include <string_view>

#include "absl/status/statusor.h"
#include "server/config.h"
#include "server/runtime/budget.h"

namespace nsnt::server {

// The object that `json` holds. A key given twice is an error. NaN, which Python writes for a
// missing value, is read as null. Under "rows" and "inputs", an integer too long for a double
// becomes the text of its digits.
absl::StatusOr<google::protobuf::Struct> ParseObject(std::string_view json, const Limits& limits,
                                                     Lease& memory);

}  // namespace nsnt::server

#endif  // NSNT_SERVER_HTTP_JSON_BODY_H_
