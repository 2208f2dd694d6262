#ifndef NSNT_SERVER_RUNTIME_TOKENS_H_
#define NSNT_SERVER_RUNTIME_TOKENS_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace nsnt::server {

// An admin may also do all that a reader may.
enum class Role { kRead, kAdmin };

// The bearer tokens that a server accepts. A default-constructed set admits every caller.
class Tokens {
 public:
  // Reads lines of "read TOKEN" and "admin TOKEN", each perhaps followed by a name, and skips blank
  // ones and # comments. Fails if there is no token. An error never quotes the text.
  static absl::StatusOr<Tokens> Parse(const std::string& text);

  bool IsOpen() const { return grants_.empty(); }

  // The caller's name: that of its token, else its role, and "anonymous" without tokens.
  // `authorization` is that header's value, or empty. UNAUTHENTICATED without a known token;
  // PERMISSION_DENIED if its role does not allow the call.
  absl::StatusOr<std::string_view> Check(std::string_view authorization, Role needed) const;

 private:
  struct Grant {
    std::string token;
    Role role;
    std::string name;
  };

  std::vector<Grant> grants_;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_RUNTIME_TOKENS_H_
