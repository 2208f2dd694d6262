// The worker process's side of a training. worker.h has the server's.
#ifndef NSNT_SERVER_TRAINER_WORKER_MAIN_H_
#define NSNT_SERVER_TRAINER_WORKER_MAIN_H_

#include <string_view>

namespace nsnt::server {

inline constexpr char kWorkerArgument[] = "--training-worker";
inline constexpr int kOutOfMemoryExitCode = 3;

// A program that uses Worker must begin: if (IsWorker(argc, argv)) return WorkerMain();
inline bool IsWorker(int argc, const char* const* argv) {
  return argc == 2 && std::string_view(argv[1]) == kWorkerArgument;
}

// Trains one model for the server at the other end of standard input, and gives the exit code.
int WorkerMain();

}  // namespace nsnt::server

#endif  // NSNT_SERVER_TRAINER_WORKER_MAIN_H_
