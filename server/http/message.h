// The parts of HTTP requests and replies, and their encodings.
#ifndef NSNT_SERVER_HTTP_MESSAGE_H_
#define NSNT_SERVER_HTTP_MESSAGE_H_

#include <cstddef>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "core/base/advice.h"

namespace nsnt::server {

struct HttpHead {
  std::string verb;
  std::string target;                          // The path and query, as they were sent.
  std::map<std::string, std::string> headers;  // By name, in lower case.

  // Empty where it is absent. `name` may be in any case.
  std::string Header(const std::string& name) const;

  // These two undo percent escapes, so their texts may not be UTF-8.
  std::string Path() const;
  std::map<std::string, std::string> Query() const;
};

struct HttpReply {
  std::string body;
  const char* content_type = "application/json";
  std::map<std::string, std::string> headers;
  int status = 200;
};

// Its body is {"error": message}.
HttpReply ErrorReply(int status, const Advice& message);
HttpReply ErrorReply(const absl::Status& error);

absl::Status BodyTooLarge(size_t limit);

// `body` with its Content-Encoding undone, if that gives at most `limit` bytes.
absl::StatusOr<std::string> Decompress(std::string body, const std::string& encoding, size_t limit);

}  // namespace nsnt::server

#endif  // NSNT_SERVER_HTTP_MESSAGE_H_
