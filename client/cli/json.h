// The command's JSON: one line, with no control characters.
#ifndef NSNT_CLIENT_CLI_JSON_H_
#define NSNT_CLIENT_CLI_JSON_H_

#include <google/protobuf/message.h>

#include <string>
#include <string_view>

namespace nsnt::cli {

std::string JsonString(std::string_view text);

// A number that parses back to `value`; null if it is not finite.
std::string JsonNumber(double value);

// `message` under its fields' own names. Unlike in protobuf's JSON, every field is present (null
// where it is unset), every integer is a number, and an enum is spelled as its flag takes it.
std::string ToJson(const google::protobuf::Message& message);

}  // namespace nsnt::cli

#endif  // NSNT_CLIENT_CLI_JSON_H_
