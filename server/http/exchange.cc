#include "server/http/exchange.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/json.h"

namespace nsnt::server {

void SetError(const Advice& message, httplib::Response& response) {
  std::string body = R"({"error":)" + JsonString(message.text());
  if (const auto& options = message.proto().options(); !options.empty()) {
    const auto add = [](std::string* json, const v1::OptionMention& option) {
      *json += ToJson(option);
    };
    absl::StrAppend(&body, R"(,"options":[)", absl::StrJoin(options, ",", add), "]");
  }
  response.set_content(body + "}", "application/json");
}

}  // namespace nsnt::server
