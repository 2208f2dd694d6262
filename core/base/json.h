// The JSON of the command and of the HTTP port: one line, with no control characters.
#ifndef NSNT_CORE_BASE_JSON_H_
#define NSNT_CORE_BASE_JSON_H_

#include <google/protobuf/message.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nsnt {

// An enum value as flags and JSON spell it: MODEL_KIND_NEURAL_TREE is "neural-tree".
std::string EnumWord(const google::protobuf::EnumValueDescriptor& value);

std::string JsonString(std::string_view text);

// A number that parses back to `value`; null if it is not finite.
std::string JsonNumber(double value);

// Whether `text` needs only its quotes.
inline bool IsPlainInJson(std::string_view text) {
  return std::ranges::all_of(text,
                             [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; });
}

// `message` under its fields' own names. Unlike in protobuf's JSON, every field is present (null
// where it is unset), every integer is a number, and an enum is its word.
std::string ToJson(const google::protobuf::Message& message);

// The dotted path and the unquoted value of each field that is set, and of each entry of a list.
// A map's entry is KEY = VALUE.
std::vector<std::pair<std::string, std::string>> FlatFields(
    const google::protobuf::Message& message);

}  // namespace nsnt

#endif  // NSNT_CORE_BASE_JSON_H_
