// Special codes and ordered labels as plain numbers. Trees and networks are fitted on a recoded
// table, so that no way of fitting them has to know of either.
#ifndef NSNT_CORE_DATA_RECODING_H_
#define NSNT_CORE_DATA_RECODING_H_

#include <vector>

#include "core/data/table.h"

namespace nsnt {

// A recoded table has the features in their places, and then a flag for each special code.
class Recoding {
 public:
  // A feature whose cells change. A code becomes `stand_in`, a label becomes its rank from 0, and
  // an unseen label becomes a gap.
  struct Change {
    int feature = 0;
    std::vector<double> codes;
    double stand_in = 0;        // The feature's typical value.
    std::vector<double> ranks;  // For each category.

    double Recode(double cell) const;
  };

  // A column that is 1 where `feature` is `code`, and otherwise 0.
  struct Flag {
    int feature = 0;
    double code = 0;
  };

  Recoding() = default;  // Changes nothing.
  explicit Recoding(const Schema& schema);

  bool IsEmpty() const { return changes_.empty(); }
  const std::vector<Change>& Changes() const { return changes_; }
  const std::vector<Flag>& Flags() const { return flags_; }

  Table Apply(Table table) const;

  // The statistics of ranks and flags are left to be described. A feature keeps its list of codes.
  Schema Apply(Schema schema) const;

 private:
  std::vector<Change> changes_;
  std::vector<Flag> flags_;  // By feature, then by code.
};

}  // namespace nsnt

#endif  // NSNT_CORE_DATA_RECODING_H_
