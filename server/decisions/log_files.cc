#include "server/decisions/log_files.h"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/time/civil_time.h"
#include "server/decisions/record.h"
#include "server/runtime/files.h"

namespace nsnt::server {

namespace fs = std::filesystem;

fs::path LogPath(const fs::path& folder, const std::string& day, int number) {
  std::array<char, HOST_NAME_MAX + 1> host = {};
  gethostname(host.data(), HOST_NAME_MAX);
  return folder / absl::StrCat(day, ".", host.data(), "-", number, ".jsonl");
}

absl::StatusOr<LogDays> ListLogFiles(const fs::path& folder) {
  absl::StatusOr<std::vector<std::string>> names = ListFolder(folder);
  if (!names.ok()) return absl::InternalError(names.status().message());
  std::ranges::sort(*names);
  LogDays days;
  for (const std::string& name : *names) {
    const std::string day = name.substr(0, kDayLength);
    if (absl::CivilDay parsed; fnmatch("?????????[0-9].*-*[0-9].jsonl*", name.c_str(), 0) == 0 &&
                               absl::ParseCivilTime(day, &parsed)) {
      days[day].push_back(folder / name);
    }
  }
  return days;
}

absl::StatusOr<LogReader> OpenLogFile(const fs::path& path) {
  for (const char* extension : {".bz2", ".lz4", ".xz", ".zip", ".zst"}) {
    if (path.extension() != extension) continue;
    return absl::FailedPreconditionError(absl::StrCat(
        "cannot search ", path.string(), "; unpack it, or compress the decision log with gzip"));
  }
  LogReader file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) return FileError("open", path);
  return file;
}

bool IsOwnLogFile(const fs::path& path) {
  const std::string name = (path.extension() == ".gz" ? path.stem() : path.filename()).string();
  if (!name.substr(0, name.find_last_not_of("0123456789.-_") + 1).ends_with(".jsonl")) return false;
  const absl::StatusOr<LogReader> file = OpenLogFile(path);
  std::array<char, 64> start = {};
  const int size = file.ok() ? gzread(file->get(), start.data(), start.size()) : -1;
  return size >= 0 &&
         MayStartRecord(std::string_view(start.data(), size), name.substr(0, kDayLength));
}

}  // namespace nsnt::server
