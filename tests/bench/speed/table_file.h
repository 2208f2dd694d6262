// The benchmark's tables: doubles, row after row, of the features x0 to x19 and then the target y.
#ifndef NSNT_TESTS_BENCH_SPEED_TABLE_FILE_H_
#define NSNT_TESTS_BENCH_SPEED_TABLE_FILE_H_

#include <array>
#include <chrono>
#include <istream>
#include <string>

#include "nsnt/v1/data.pb.h"

namespace nsnt {

inline constexpr int kFeatures = 20;

// Up to `rows` more rows of `file`, as packed columns.
inline v1::Table ReadColumns(std::istream& file, int rows, bool with_target) {
  v1::Table table;
  for (int i = 0; i < kFeatures; ++i) table.add_columns()->set_name("x" + std::to_string(i));
  if (with_target) table.add_columns()->set_name("y");
  std::array<double, kFeatures + 1> row;
  while (rows-- > 0 && file.read(reinterpret_cast<char*>(row.data()), sizeof row)) {
    for (int i = 0; i < table.columns_size(); ++i) table.mutable_columns(i)->add_numbers(row[i]);
  }
  return table;
}

class Stopwatch {
 public:
  double Seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace nsnt

#endif  // NSNT_TESTS_BENCH_SPEED_TABLE_FILE_H_
