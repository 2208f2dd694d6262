#include <gtest/gtest.h>

#include "server/trainer/worker_main.h"

// A backend trains by starting its own program again.
int main(int argc, char** argv) {
  if (nsnt::server::IsWorker(argc, argv)) return nsnt::server::WorkerMain();
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
