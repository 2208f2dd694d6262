// A generalised linear model with offsets, fitted by Newton's method.
#ifndef NSNT_CORE_REVISE_GLM_H_
#define NSNT_CORE_REVISE_GLM_H_

#include <cstddef>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/data/table.h"
#include "core/objective/objective.h"

namespace nsnt {

struct Glm {
  struct Coefficient {
    double value = 0;  // Where the fit starts, and stays if no row bears on it.
    int score = 0;     // The one that it adds to.
    bool held = false;
    // What it is drawn toward if its rows all have one outcome, which would send it to infinity.
    double neutral = 0;
  };
  struct Entry {
    int coefficient = 0;
    double input = 0;
  };

  std::vector<Coefficient> coefficients;
  // A row's score is its offset, plus each of its entries' input times that coefficient.
  ScoreMatrix offsets;
  std::vector<Entry> entries;
  std::vector<size_t> row_ends;  // In `entries`.

  std::vector<std::vector<Entry>> zero_sums;  // Each of these sums is to be zero.
  std::vector<std::pair<int, int>> ordered;   // The first is to be no greater than the second.
};

// The coefficients with the least loss on `data`. Constraints hold to about a thousandth of the
// step that they prevent.
absl::StatusOr<std::vector<double>> FitGlm(const Glm& glm, const Objective& objective,
                                           const Dataset& data, const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_REVISE_GLM_H_
