#include "server/runtime/tokens.h"

#include <openssl/crypto.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/data/text.h"

namespace nsnt::server {

absl::StatusOr<Tokens> Tokens::Parse(const std::string& text) {
  Tokens tokens;
  int number = 0;
  for (const absl::string_view line :
       absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), '\n')) {
    ++number;
    const std::vector<std::string> words =
        absl::StrSplit(line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    if (words.empty() || words[0].starts_with('#')) continue;
    const bool named = words.size() == 3 && IsUtf8(words[2]);
    if ((words.size() != 2 && !named) || (words[0] != "read" && words[0] != "admin")) {
      return absl::InvalidArgumentError(absl::StrCat(
          "line ", number, R"( of the tokens is not "read TOKEN [NAME]" or "admin TOKEN [NAME]")"));
    }
    tokens.grants_.push_back(
        {words[1], words[0] == "admin" ? Role::kAdmin : Role::kRead, words[named ? 2 : 0]});
  }
  if (tokens.IsOpen()) {
    return absl::InvalidArgumentError(R"(there are no tokens; add a line "admin TOKEN")");
  }
  return tokens;
}

absl::StatusOr<std::string_view> Tokens::Check(std::string_view authorization, Role needed) const {
  if (IsOpen()) return "anonymous";
  constexpr absl::string_view kScheme = "Bearer ";
  if (!absl::StartsWithIgnoreCase({authorization.data(), authorization.size()}, kScheme)) {
    return absl::UnauthenticatedError(
        R"(this server needs a token; send the header "authorization: Bearer TOKEN")");
  }
  const std::string_view token = authorization.substr(kScheme.size());
  const Grant* best = nullptr;
  for (const Grant& grant : grants_) {
    if (grant.token.size() == token.size() &&
        CRYPTO_memcmp(grant.token.data(), token.data(), token.size()) == 0) {
      if (best == nullptr || grant.role > best->role) best = &grant;
    }
  }
  if (!best) return absl::UnauthenticatedError("the token is not one that this server accepts");
  if (best->role < needed) return absl::PermissionDeniedError("this call needs an admin token");
  return best->name;
}

}  // namespace nsnt::server
