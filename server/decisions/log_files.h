// The files in a decision log's folder, which may also hold other programs' files. A server writes
// DAY.HOST-N.jsonl. Log rotation may add a number or a date to that name, and compress the file.
#ifndef NSNT_SERVER_DECISIONS_LOG_FILES_H_
#define NSNT_SERVER_DECISIONS_LOG_FILES_H_

#include <zlib.h>

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace nsnt::server {

// Where this host's `number`th server, counted from 1, writes the records of `day`.
std::filesystem::path LogPath(const std::filesystem::path& folder, const std::string& day,
                              int number);

// The files whose names say that they may hold records, by day.
using LogDays = std::map<std::string, std::vector<std::filesystem::path>>;
absl::StatusOr<LogDays> ListLogFiles(const std::filesystem::path& folder);

// Reads a plain or gzipped file. Another kind of compression is FAILED_PRECONDITION.
using LogReader = std::unique_ptr<gzFile_s, decltype(&gzclose)>;
absl::StatusOr<LogReader> OpenLogFile(const std::filesystem::path& path);

// Whether a listed file is a server's own, by both its name and how it starts. No other may be
// changed or deleted.
bool IsOwnLogFile(const std::filesystem::path& path);

}  // namespace nsnt::server

#endif  // NSNT_SERVER_DECISIONS_LOG_FILES_H_
