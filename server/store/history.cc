#include "server/store/history.h"

#include <fcntl.h>
#include <google/protobuf/util/time_util.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>
#include <optional>

#include "core/base/json.h"
#include "core/base/status_macros.h"
#include "server/runtime/files.h"

namespace nsnt::server {
namespace {

std::optional<v1::HistoryEvent> ParseEvent(const std::string& line) {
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
    if (const auto found = json.find("revision"); found != json.end() && !found->is_null()) {
      v1::Revision& revision = *event.mutable_revision();
      revision.set_parent(found->at("parent").get<std::string>());
      revision.set_parent_hash(found->at("parent_hash").get<std::string>());
      revision.set_note(found->at("note").get<std::string>());
      revision.set_caller(found->at("caller").get<std::string>());
      for (const auto& change : found->at("changes"))
        revision.add_changes(change.get<std::string>());
    }
    return event;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

}  // namespace

absl::Status ReadHistory(const std::filesystem::path& folder,
                         const std::function<void(const v1::HistoryEvent&)>& use) {
  const std::filesystem::path path = HistoryPath(folder);
  std::ifstream file(path);
  if (!file) return errno == ENOENT ? absl::OkStatus() : FileError("read", path);
  for (std::string line; std::getline(file, line);) {
    if (const auto event = ParseEvent(line)) use(*event);
  }
  return file.bad() ? FileError("read", path) : absl::OkStatus();
}

absl::Status AppendHistory(const std::filesystem::path& folder, const History& events) {
  const std::filesystem::path path = HistoryPath(folder);
  NSNT_ASSIGN_OR_RETURN(const Descriptor file, Descriptor::Open(path, O_RDWR | O_CREAT | O_APPEND));
  const off_t size = lseek(file.Number(), 0, SEEK_END);
  char last = '\n';
  if (size > 0 && pread(file.Number(), &last, 1, size - 1) != 1) return FileError("read", path);
  std::string text = last == '\n' ? "" : "\n";  // Ends a line that a crash left unfinished.
  for (const v1::HistoryEvent& event : events) text += ToJson(event) + "\n";
  if (!WriteAll(file, text) || fsync(file.Number()) != 0) return FileError("write", path);
  return size == 0 ? SyncParent(path) : absl::OkStatus();
}

void Replay::Add(const v1::HistoryEvent& event) {
  if (event.action() == v1::HISTORY_ACTION_VERSION_SAVED) hashes_[event.version()] = event.hash();
  if (event.action() == v1::HISTORY_ACTION_VERSION_DELETED) hashes_.erase(event.version());
  if (event.action() == v1::HISTORY_ACTION_ALIAS_SET) aliases_[event.alias()] = event.version();
  if (event.action() == v1::HISTORY_ACTION_ALIAS_DELETED) aliases_.erase(event.alias());
}

History Replay::ChangesTo(const ModelVersions& stored) const {
  if (!stored.error.ok() || !stored.index) return {};
  Replay known = *this;
  History events;
  const auto add = [&](v1::HistoryAction action, int version) -> v1::HistoryEvent& {
    v1::HistoryEvent& event = events.emplace_back();
    event.set_action(action);
    event.set_version(version);
    if (known.hashes_.contains(version)) event.set_hash(known.hashes_[version]);
    return event;
  };
  for (const auto& [number, version] : stored.versions) {
    const VersionFacts* facts = version.facts.get();
    if (known.hashes_.contains(number) && (!facts || known.hashes_[number] == facts->hash))
      continue;
    known.hashes_[number] = facts ? facts->hash : "";
    v1::HistoryEvent& event = add(v1::HISTORY_ACTION_VERSION_SAVED, number);
    if (facts) event.mutable_time()->set_seconds(absl::ToUnixSeconds(facts->stamp.created));
    if (facts && facts->revision) *event.mutable_revision() = *facts->revision;
  }
  for (const auto& [alias, number] : stored.index->aliases) {
    const auto former = known.aliases_.extract(alias);
    if (former && former.mapped() == number) continue;
    v1::HistoryEvent& event = add(v1::HISTORY_ACTION_ALIAS_SET, number);
    event.set_alias(alias);
    event.set_previous_version(former ? former.mapped() : 0);
  }
  for (const auto& [alias, number] : known.aliases_) {
    add(v1::HISTORY_ACTION_ALIAS_DELETED, number).set_alias(alias);
  }
  for (const auto& [number, hash] : known.hashes_) {
    if (!stored.versions.contains(number)) add(v1::HISTORY_ACTION_VERSION_DELETED, number);
  }
  return events;
}

}  // namespace nsnt::server
