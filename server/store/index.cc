#include "server/store/index.h"

#include <nlohmann/json.hpp>

namespace nsnt::server {

constexpr int kIndexFormat = 1;

absl::StatusOr<Index> Index::FromJson(const std::string& text) {
  try {
    const nlohmann::json json = nlohmann::json::parse(text);
    if (json.at("format").get<int>() > kIndexFormat) {
      return absl::FailedPreconditionError("a newer nsnt wrote it; upgrade this server");
    }
    return Index{.last_version = json.at("last_version").get<int>(),
                 .aliases = json.at("aliases").get<std::map<std::string, int>>()};
  } catch (const nlohmann::json::exception&) {
    return absl::DataLossError("it is damaged; restore or correct it");
  }
}

std::string Index::ToJson() const {
  const nlohmann::json json = {
      {"format", kIndexFormat}, {"last_version", last_version}, {"aliases", aliases}};
  return json.dump(2) + "\n";
}

}  // namespace nsnt::server
