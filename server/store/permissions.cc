#include "server/store/permissions.h"

#include <algorithm>
#include <string>
#include <vector>

#include "server/runtime/files.h"
#include "server/runtime/log.h"
#include "server/store/versions.h"

namespace nsnt::server {

void CloseStoreToOthers(const std::filesystem::path& root) {
  const auto names_in = [](const std::filesystem::path& folder) {
    return ListFolder(folder).value_or(std::vector<std::string>());
  };
  bool holds_others = false;
  absl::Status status;
  for (const std::string& name : names_in(root)) {
    const std::filesystem::path path = root / name;
    const std::vector<std::string> files = names_in(path);
    const auto is_own = [&](const std::string& file) {
      return file.ends_with(".nsnt") || path / file == IndexPath(path) ||
             path / file == HistoryPath(path);
    };
    const bool only_own = std::ranges::all_of(files, is_own);
    if (name == ".lock" || name.starts_with(".staged-") || (only_own && !files.empty())) {
      status.Update(CloseToOthers(path));
    } else {
      holds_others = true;
    }
    // Another program's folder may have an index.json too.
    const auto is_version = [](const std::string& file) { return file.ends_with(".nsnt"); };
    if (!only_own && std::ranges::none_of(files, is_version)) continue;
    for (const std::string& file : files) {
      if (is_own(file)) status.Update(CloseToOthers(path / file));
    }
  }
  // The top of a mounted volume often belongs to root, and what it holds is closed anyway.
  if (!holds_others) CloseToOthers(root).IgnoreError();
  if (status.ok()) return;
  Log(Level::kWarning, "open_store", {{"message", std::string(status.message())}});
}

}  // namespace nsnt::server
