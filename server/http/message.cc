#include "server/http/message.h"

#include <zlib.h>

#include <array>
#include <memory>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/base/json.h"

namespace nsnt::server {
namespace {

std::string PercentDecoded(absl::string_view text) {
  std::string bytes;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool escape = text[at] == '%' && at + 2 < text.size() &&
                        absl::ascii_isxdigit(text[at + 1]) && absl::ascii_isxdigit(text[at + 2]);
    bytes += escape ? static_cast<char>(std::stoi(std::string(text.substr(at + 1, 2)), nullptr, 16))
                    : text[at];
    if (escape) at += 2;
  }
  return bytes;
}

int HttpStatus(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kFailedPrecondition:
      return 400;
    case absl::StatusCode::kUnauthenticated:
      return 401;
    case absl::StatusCode::kPermissionDenied:
      return 403;
    case absl::StatusCode::kNotFound:
      return 404;
    case absl::StatusCode::kResourceExhausted:
      return 413;
    case absl::StatusCode::kCancelled:
    case absl::StatusCode::kUnavailable:
      return 503;
    default:
      return 500;
  }
}

}  // namespace

std::string HttpHead::Header(const std::string& name) const {
  const auto found = headers.find(absl::AsciiStrToLower(name));
  return found == headers.end() ? "" : found->second;
}

std::string HttpHead::Path() const { return PercentDecoded(target.substr(0, target.find('?'))); }

std::map<std::string, std::string> HttpHead::Query() const {
  std::map<std::string, std::string> parameters;
  const size_t mark = target.find('?');
  if (mark == std::string::npos) return parameters;
  const std::string query = absl::StrReplaceAll(target.substr(mark + 1), {{"+", " "}});
  for (const absl::string_view parameter : absl::StrSplit(query, '&', absl::SkipEmpty())) {
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(parameter, absl::MaxSplits('=', 1));
    parameters[PercentDecoded(parts.first)] = PercentDecoded(parts.second);
  }
  return parameters;
}

HttpReply ErrorReply(int status, const Advice& message) {
  HttpReply reply = {.body = R"({"error":)" + JsonString(message.text()), .status = status};
  if (const auto& options = message.proto().options(); !options.empty()) {
    const auto add = [](std::string* json, const v1::OptionMention& option) {
      *json += ToJson(option);
    };
    absl::StrAppend(&reply.body, R"(,"options":[)", absl::StrJoin(options, ",", add), "]");
  }
  reply.body += '}';
  if (status == 401) reply.headers["WWW-Authenticate"] = "Bearer";
  return reply;
}

HttpReply ErrorReply(const absl::Status& error) {
  return ErrorReply(HttpStatus(error.code()), error);
}

absl::Status BodyTooLarge(size_t limit) {
  return absl::ResourceExhaustedError(absl::StrCat(
      "the body is over ", limit, " bytes (the server's --max-message-bytes); send fewer rows"));
}

absl::StatusOr<std::string> Decompress(std::string body, const std::string& encoding,
                                       size_t limit) {
  const std::string name = absl::AsciiStrToLower(encoding);
  if (name.empty() || name == "identity") return body;
  if (name != "gzip" && name != "deflate") {
    return absl::InvalidArgumentError("the Content-Encoding must be gzip or deflate");
  }
  z_stream stream = {.next_in = reinterpret_cast<Bytef*>(body.data()),
                     .avail_in = static_cast<uInt>(body.size())};
  constexpr int kEitherHeader = 32;
  int state = inflateInit2(&stream, MAX_WBITS + kEitherHeader);
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&stream, inflateEnd);
  std::string plain;
  std::array<char, 16 << 10> block;
  while (state == Z_OK) {
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = block.size();
    state = inflate(&stream, Z_NO_FLUSH);
    plain.append(block.data(), block.size() - stream.avail_out);
    if (plain.size() > limit) return BodyTooLarge(limit);
    // A gzip file may be several, one after another.
    if (state == Z_STREAM_END && stream.avail_in > 0) state = inflateReset(&stream);
  }
  if (state == Z_STREAM_END) return plain;
  return absl::InvalidArgumentError("the body is cut short or wrongly encoded");
}

}  // namespace nsnt::server
