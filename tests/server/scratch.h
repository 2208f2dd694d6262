#ifndef NSNT_TESTS_SERVER_SCRATCH_H_
#define NSNT_TESTS_SERVER_SCRATCH_H_

#include <cstdlib>
#include <filesystem>

namespace nsnt::server {

// An empty folder that goes when this does.
struct Scratch {
  ~Scratch() { std::filesystem::remove_all(path); }

  const std::filesystem::path path =
      mkdtemp((std::filesystem::temp_directory_path() / "nsnt-test-XXXXXX").string().data());
};

}  // namespace nsnt::server

#endif  // NSNT_TESTS_SERVER_SCRATCH_H_
