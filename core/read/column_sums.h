#ifndef NSNT_CORE_READ_COLUMN_SUMS_H_
#define NSNT_CORE_READ_COLUMN_SUMS_H_

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/read/sink.h"

namespace nsnt {

// The running sums of a table's columns, which show whether a row is their total. The decimal mark
// may not be known yet, so there is a sum for each.
class ColumnSums {
 public:
  struct Match {
    int columns = 0;    // Those whose cell is the sum of all rows, or of the group.
    int misses = 0;     // Those with another number.
    int64_t terms = 0;  // In the sums of all rows that were met, and exceed each of their terms.

    // Beside other numbers, such as averages, it takes more terms to rule out chance.
    bool Proves(int64_t fewest_terms) const { return terms >= fewest_terms * (misses > 0 ? 4 : 1); }
  };

  ColumnSums() = default;
  // A column without a name is not summed.
  explicit ColumnSums(std::span<const std::string> names);

  // The numbers of a row, which has a cell for each column.
  using Numbers = absl::InlinedVector<Readings, 32>;
  Numbers Read(std::span<const Cell> cells);

  void Add(const Numbers& row);
  Match Compare(const Numbers& row) const;

  // Whether one of `cells`, wherever it stands, is the sum of some column.
  bool HasAnyOf(std::span<const Cell> cells) const;

  // Starts the rows that the next subtotal would add up.
  void StartGroup();

 private:
  struct Sum {
    double all = 0;
    double group = 0;
    double largest = 0;
  };
  struct Column {
    bool summed = true;  // False once it shows dates or codes.
    int64_t terms = 0;   // Other than zero.
    std::array<Sum, 2> ways;
  };

  std::vector<Column> columns_;
};

}  // namespace nsnt

#endif  // NSNT_CORE_READ_COLUMN_SUMS_H_
