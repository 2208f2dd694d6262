#include "core/base/advice.h"

#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/strings/cord.h"
#include "core/base/decimal.h"
#include "core/base/printable.h"
#include "core/base/utf8.h"

namespace nsnt {
namespace {

// By Abseil's convention a payload is keyed as it would be in a google.protobuf.Any.
constexpr char kAdviceUrl[] = "type.googleapis.com/nsnt.v1.Advice";

Advice Mention(const char* field, const std::string& words, google::protobuf::Value value = {}) {
  v1::Advice advice;
  advice.set_message(field + words);
  v1::OptionMention& mention = *advice.add_options();
  mention.set_field(field);
  mention.set_length(static_cast<int32_t>(advice.message().size()));
  if (!words.empty()) *mention.mutable_value() = std::move(value);
  return advice;
}

bool IsBetweenCharacters(const std::string& text, int64_t at) {
  if (at >= std::ssize(text)) return at == std::ssize(text);
  return FirstCharacter(std::string_view(text).substr(at)).code_point >= 0;
}

}  // namespace

void Advice::AppendMention(const v1::OptionMention& mention, std::string_view words) {
  v1::OptionMention& added = *proto_.add_options();
  added = mention;
  added.set_start(static_cast<int32_t>(text().size()));
  added.set_length(static_cast<int32_t>(words.size()));
  Append(words);
}

void Advice::Append(const v1::Advice& advice) {
  const std::string_view message = advice.message();
  int64_t done = 0;
  for (const v1::OptionMention& mention : advice.options()) {
    const int64_t start = mention.start();
    const int64_t end = start + mention.length();
    if (start < done || end < start || !IsBetweenCharacters(advice.message(), start) ||
        !IsBetweenCharacters(advice.message(), end)) {
      continue;
    }
    Append(message.substr(done, start - done));
    AppendMention(mention, message.substr(start, end - start));
    done = end;
  }
  Append(message.substr(done));
}

void Advice::Append(const absl::Status& status) {
  const auto payload = status.GetPayload(kAdviceUrl);
  if (v1::Advice advice; payload && advice.ParseFromString(std::string(*payload))) {
    return Append(advice);
  }
  Append(status.message());
}

absl::Status Advice::ToStatus(absl::StatusCode code) const {
  absl::Status status(code, text());
  if (!proto_.options().empty()) {
    // Clang 19 cannot link to the constructor from a temporary string in Debian's Abseil.
    const std::string payload = proto_.SerializeAsString();
    status.SetPayload(kAdviceUrl, absl::Cord(payload));
  }
  return status;
}

Advice Advice::Reworded(const Wording& wording) const {
  const std::string_view message = text();
  Advice result;
  size_t done = 0;
  for (const v1::OptionMention& mention : proto_.options()) {
    const std::optional<std::string> words = wording(mention);
    result.Append(message.substr(done, mention.start() - done));
    result.AppendMention(mention, words ? std::string_view(*words)
                                        : message.substr(mention.start(), mention.length()));
    done = mention.start() + mention.length();
  }
  result.Append(message.substr(done));
  return result;
}

Advice Option(const char* field) { return Mention(field, ""); }

Advice Option(const char* field, std::string_view value) {
  google::protobuf::Value text;
  text.set_string_value(std::string(value));
  return Mention(field, "=" + QuoteText(value), std::move(text));
}

Advice Option(const char* field, const char* value) {
  return Option(field, std::string_view(value));
}

Advice Option(const char* field, bool value) {
  google::protobuf::Value truth;
  truth.set_bool_value(value);
  return Mention(field, value ? "=true" : "=false", std::move(truth));
}

Advice Option(const char* field, double value) {
  google::protobuf::Value number;
  number.set_number_value(value);
  return Mention(field, "=" + FormatNumber(value), std::move(number));
}

}  // namespace nsnt
