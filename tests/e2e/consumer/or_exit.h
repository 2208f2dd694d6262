#ifndef NSNT_TESTS_E2E_CONSUMER_OR_EXIT_H_
#define NSNT_TESTS_E2E_CONSUMER_OR_EXIT_H_

#include <absl/status/statusor.h>

#include <cstdlib>
#include <iostream>
#include <utility>

template <typename T>
T OrExit(absl::StatusOr<T> result) {
  if (result.ok()) return *std::move(result);
  std::cerr << result.status() << '\n';
  std::exit(1);
}

#endif  // NSNT_TESTS_E2E_CONSUMER_OR_EXIT_H_
