#include "server/store/history.h"

#include <google/protobuf/util/time_util.h>

#include <map>
#include <nlohmann/json.hpp>
#include <optional>

#include "absl/strings/str_split.h"
#include "core/base/json.h"
#include "core/base/refusable.h"
#include "server/runtime/files.h"

namespace nsnt::server {
namespace {

std::optional<v1::HistoryEvent> ParseEvent(absl::string_view line) {
  const Refusable never(false);  // The library's destructors allocate.
  try {
    const nlohmann::json json = nlohmann::json::parse(line);
    v1::HistoryEvent event;
    for (int action = 1; action < v1::HistoryAction_ARRAYSIZE; ++action) {
      if (json.at("action") != EnumWord(*v1::HistoryAction_descriptor()->value(action))) continue;
      event.set_action(static_cast<v1::HistoryAction>(action));
    }
    if (const nlohmann::json& time = json.at("time"); !time.is_null()) {
      google::protobuf::util::TimeUtil::FromString(time.get<std::string>(), event.mutable_time());
    }
    event.set_caller(json.at("caller").get<std::string>());
    event.set_version(json.at("version").get<int>());
    event.set_hash(json.at("hash").get<std::string>());
    event.set_alias(json.at("alias").get<std::string>());
    event.set_previous_version(json.at("previous_version").get<int>());
    return event;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

// What a history says that the store holds.
struct Replay {
  explicit Replay(const History& events) {
    for (const v1::HistoryEvent& event : events) {
      if (event.action() == v1::HISTORY_ACTION_VERSION_SAVED)
        hashes[event.version()] = event.hash();
      if (event.action() == v1::HISTORY_ACTION_VERSION_DELETED) hashes.erase(event.version());
      if (event.action() == v1::HISTORY_ACTION_ALIAS_SET) aliases[event.alias()] = event.version();
      if (event.action() == v1::HISTORY_ACTION_ALIAS_DELETED) aliases.erase(event.alias());
    }
  }

  std::map<int, std::string> hashes;
  std::map<std::string, int> aliases;
};

}  // namespace

absl::StatusOr<std::string> ReadHistory(const std::filesystem::path& folder) {
  absl::StatusOr<std::string> text = ReadFile(HistoryPath(folder));
  if (absl::IsNotFound(text.status())) return "";
  if (text.ok() && !text->empty() && text->back() != '\n') *text += '\n';
  return text;
}

History ParseHistory(const std::string& text) {
  History events;
  for (const absl::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    if (auto event = ParseEvent(line)) events.push_back(*std::move(event));
  }
  return events;
}

std::string HistoryLines(const History& events) {
  std::string text;
  for (const v1::HistoryEvent& event : events) text += ToJson(event) + "\n";
  return text;
}

History ChangesSince(const History& recorded, const ModelVersions& stored) {
  if (!stored.error.ok() || !stored.index) return {};
  Replay known(recorded);
  History events;
  const auto add = [&](v1::HistoryAction action, int version) -> v1::HistoryEvent& {
    v1::HistoryEvent& event = events.emplace_back();
    event.set_action(action);
    event.set_version(version);
    if (known.hashes.contains(version)) event.set_hash(known.hashes[version]);
    return event;
  };
  for (const auto& [number, version] : stored.versions) {
    const ServedModel* served = version.served.get();
    if (known.hashes.contains(number) && (!served || known.hashes[number] == served->hash))
      continue;
    known.hashes[number] = served ? served->hash : "";
    v1::HistoryEvent& event = add(v1::HISTORY_ACTION_VERSION_SAVED, number);
    if (served) event.mutable_time()->set_seconds(absl::ToUnixSeconds(served->stamp.created));
  }
  for (const auto& [alias, number] : stored.index->aliases) {
    const auto former = known.aliases.extract(alias);
    if (former && former.mapped() == number) continue;
    v1::HistoryEvent& event = add(v1::HISTORY_ACTION_ALIAS_SET, number);
    event.set_alias(alias);
    event.set_previous_version(former ? former.mapped() : 0);
  }
  for (const auto& [alias, number] : known.aliases) {
    add(v1::HISTORY_ACTION_ALIAS_DELETED, number).set_alias(alias);
  }
  for (const auto& [number, hash] : known.hashes) {
    if (!stored.versions.contains(number)) add(v1::HISTORY_ACTION_VERSION_DELETED, number);
  }
  return events;
}

}  // namespace nsnt::server
