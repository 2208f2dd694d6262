#ifndef NSNT_SERVER_STORE_PERMISSIONS_H_
#define NSNT_SERVER_STORE_PERMISSIONS_H_

#include <filesystem>

namespace nsnt::server {

// Closes the files of the store at `root` to all but their owner and group. `root` itself is closed
// only if it holds nothing else, since it may be a folder that others need.
void CloseStoreToOthers(const std::filesystem::path& root);

}  // namespace nsnt::server

#endif  // NSNT_SERVER_STORE_PERMISSIONS_H_
