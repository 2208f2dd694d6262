// Messages that name options. Code names an option by its field, never by a flag, and each client
// puts its own word for the option in that place:
//
//   return InvalidArgument(QuoteText(cell), " is not a number (pass ",
//                          Option("options.categorical", column), " if it is a label)");
//   notices.emplace_back("no rows were held out; pass ", Option("options.holdout"));
//
// Mentions are recorded by position, so nothing in a user's text can be mistaken for one.
#ifndef NSNT_CORE_BASE_ADVICE_H_
#define NSNT_CORE_BASE_ADVICE_H_

#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "nsnt/v1/advice.pb.h"

namespace nsnt {

// A client's words for a mention, or nullopt to leave it as it is.
using Wording = std::function<std::optional<std::string>(const v1::OptionMention&)>;

class Advice;

template <typename Piece>
concept AdvicePiece = std::same_as<Piece, Advice> || std::same_as<Piece, v1::Advice> ||
                      std::same_as<Piece, absl::Status> || std::same_as<Piece, std::string_view> ||
                      std::convertible_to<const Piece&, const absl::AlphaNum&>;

class Advice {
 public:
  // Joins texts, numbers, other Advice and the messages of statuses. A plain text converts to one.
  template <AdvicePiece... Pieces>
  Advice(const Pieces&... pieces) {  // NOLINT(google-explicit-constructor)
    (Append(pieces), ...);
  }

  const std::string& text() const { return proto_.message(); }
  explicit operator const std::string&() const { return text(); }
  const v1::Advice& proto() const { return proto_; }

  // A status with the text as its message, and any mentions as its payload.
  absl::Status ToStatus(absl::StatusCode code) const;

  Advice Reworded(const Wording& wording) const;

 private:
  void Append(const std::same_as<Advice> auto& advice) { Append(advice.proto_); }
  // It need not be trusted: a mention that does not fit its text is dropped.
  void Append(const v1::Advice& advice);
  void Append(const absl::Status& status);
  void Append(const absl::AlphaNum& text) { absl::StrAppend(proto_.mutable_message(), text); }
  void Append(std::same_as<std::string_view> auto text) { proto_.mutable_message()->append(text); }
  void AppendMention(const v1::OptionMention& mention, std::string_view words);

  v1::Advice proto_;
};

// Names the field at a path in the request, such as "read.decimal", alone or with a value. An enum
// value is given as its word, such as "day-first".
Advice Option(const char* field);
Advice Option(const char* field, std::string_view value);
Advice Option(const char* field, const char* value);
Advice Option(const char* field, bool value);
Advice Option(const char* field, double value);

template <AdvicePiece... Pieces>
absl::Status InvalidArgument(const Pieces&... pieces) {
  return Advice(pieces...).ToStatus(absl::StatusCode::kInvalidArgument);
}

}  // namespace nsnt

#endif  // NSNT_CORE_BASE_ADVICE_H_
