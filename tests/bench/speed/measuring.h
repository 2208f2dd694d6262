// What the benchmark's two programs share.
#ifndef NSNT_TESTS_BENCH_SPEED_MEASURING_H_
#define NSNT_TESTS_BENCH_SPEED_MEASURING_H_

#include <chrono>
#include <fstream>
#include <sstream>
#include <string>

namespace nsnt {

inline std::string FileBytes(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

class Stopwatch {
 public:
  double Seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace nsnt

#endif  // NSNT_TESTS_BENCH_SPEED_MEASURING_H_
