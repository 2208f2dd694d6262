// How callers name models. Every error here is INVALID_ARGUMENT.
#ifndef NSNT_SERVER_STORE_REFERENCE_H_
#define NSNT_SERVER_STORE_REFERENCE_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"

namespace nsnt::server {

// A name that passes is safe as the name of a folder inside the store.
absl::Status CheckName(const std::string& name);
absl::Status CheckAlias(const std::string& alias);

// Parses a version number, which may have no sign and no leading zero.
std::optional<int> ParseVersion(const std::string& text);

// NAME, NAME@3 or NAME@alias.
struct Reference {
  static absl::StatusOr<Reference> Parse(const std::string& text);

  std::string name;
  int version = 0;  // 0 where none is given.
  std::string alias;

  bool IsBare() const { return version == 0 && alias.empty(); }
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_STORE_REFERENCE_H_
