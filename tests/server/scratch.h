#ifndef NSNT_TESTS_SERVER_SCRATCH_H_
#define NSNT_TESTS_SERVER_SCRATCH_H_

#include <unistd.h>

#include <filesystem>
#include <string>

namespace nsnt::server {

// An empty folder that goes when this does. A process has one at a time.
struct Scratch {
  Scratch() { std::filesystem::create_directories(path); }
  ~Scratch() { std::filesystem::remove_all(path); }

  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("nsnt-test-" + std::to_string(getpid()));
};

}  // namespace nsnt::server

#endif  // NSNT_TESTS_SERVER_SCRATCH_H_
