#ifndef NSNT_SERVER_STORE_INDEX_H_
#define NSNT_SERVER_STORE_INDEX_H_

#include <map>
#include <string>

#include "absl/status/statusor.h"

namespace nsnt::server {

// A model name's aliases and version counter. They share one file so that updates are atomic.
struct Index {
  // DATA_LOSS for damaged text, FAILED_PRECONDITION for a newer format.
  static absl::StatusOr<Index> FromJson(const std::string& text);
  std::string ToJson() const;

  int last_version = 0;  // The highest number ever given out, whether or not it still exists.
  std::map<std::string, int> aliases;

  bool operator==(const Index&) const = default;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_STORE_INDEX_H_
