// The versions of one name, as they were read from its folder.
#ifndef NSNT_SERVER_STORE_VERSIONS_H_
#define NSNT_SERVER_STORE_VERSIONS_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/explain/explainer.h"
#include "core/model/model_file.h"
#include "core/read/labels.h"
#include "server/store/index.h"
#include "server/store/reference.h"
#include "server/store/traffic.h"

namespace nsnt::server {

// One version, loaded and ready to answer from any thread. It outlives its deletion for as long as
// a call holds it.
struct ServedModel {
  ServedModel(std::string model_name, int number, DecodedModel decoded);

  const std::string name;
  const int version;
  const std::string hash;
  const Stamp stamp;
  const std::shared_ptr<const Model> model;
  const v1::ModelSize size;
  const LabelIndexes labels;
  const Explainer explainer;
  mutable Traffic traffic;
};
using ServedPtr = std::shared_ptr<const ServedModel>;

// Tells whether a file has changed since it was read.
struct FileMark {
  uintmax_t size = 0;
  std::filesystem::file_time_type written;

  bool operator==(const FileMark&) const = default;
};

// A file that cannot be loaded has an `error`. It has a model too if it could be loaded earlier.
struct StoredVersion {
  ServedPtr served;
  absl::Status error;
  std::optional<FileMark> mark;  // Unset where the file could not be read at all.
};

struct ModelVersions {
  std::map<int, StoredVersion> versions;
  std::optional<Index> index;  // The last index read successfully.
  absl::Status error;          // Why the folder or its index cannot be read now.

  // The version that `reference` means. NOT_FOUND, or the error of a file that it depends on.
  absl::StatusOr<ServedPtr> Resolve(const Reference& reference) const;

  // The version saved under `request_id`, or null.
  ServedPtr FindRequest(const std::string& request_id) const;

  std::vector<std::string> AliasesOf(int version) const;
};

std::filesystem::path IndexPath(const std::filesystem::path& folder);
std::filesystem::path HistoryPath(const std::filesystem::path& folder);
std::filesystem::path VersionPath(const std::filesystem::path& folder, int version);

// Reads `folder`, which others may be changing, and loads only what differs from `before`. What
// has vanished without having been deleted is kept, as a fault. Logs each new fault.
ModelVersions ReadFolder(const std::filesystem::path& folder, const ModelVersions& before);

}  // namespace nsnt::server

#endif  // NSNT_SERVER_STORE_VERSIONS_H_
