#ifndef NSNT_CORE_DISTILL_CODED_ROWS_H_
#define NSNT_CORE_DISTILL_CODED_ROWS_H_

#include <cstdint>
#include <vector>

#include "core/data/table.h"
#include "core/objective/score_matrix.h"

namespace nsnt {

// A column's bins as bytes. Missing cells are bin 0, and the other bins ascend.
struct ByteColumn {
  std::vector<uint8_t> bins;
  size_t bin_count = 1;
};

// Rows in the forms that the committee's members read. FeatureCoder makes them.
struct CodedRows {
  // The features, with each column of many categories replaced by a number. Only rows that are
  // trained on have a target and weights.
  Dataset data;
  // For boosted trees: each feature, then what the curves say of categories and their pairs.
  std::vector<ByteColumn> bytes;
  ScoreMatrix curve_scores;  // The sum of the curves.
};

}  // namespace nsnt

#endif  // NSNT_CORE_DISTILL_CODED_ROWS_H_
