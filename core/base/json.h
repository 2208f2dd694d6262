// The JSON of the command and of the HTTP port: one line, with no control characters.
#ifndef NSNT_CORE_BASE_JSON_H_
#define NSNT_CORE_BASE_JSON_H_

#include <google/protobuf/message.h>

#include <string>
#include <string_view>

namespace nsnt {

// An enum value as flags and JSON spell it: MODEL_KIND_NEURAL_TREE is "neural-tree".
std::string EnumWord(const google::protobuf::EnumValueDescriptor& value);

std::string JsonString(std::string_view text);

// A number that parses back to `value`; null if it is not finite.
std::string JsonNumber(double value);

// As those two, onto the end of `json`.
void AppendJsonString(std::string_view text, std::string& json);
void AppendJsonNumber(double value, std::string& json);

// `message` under its fields' own names. Unlike in protobuf's JSON, every field is present (null
// where it is unset), every integer is a number, and an enum is its word.
std::string ToJson(const google::protobuf::Message& message);

}  // namespace nsnt

#endif  // NSNT_CORE_BASE_JSON_H_
