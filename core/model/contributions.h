// Shares a row's score among its features. docs/explanations.md gives the methods.
#ifndef NSNT_CORE_MODEL_CONTRIBUTIONS_H_
#define NSNT_CORE_MODEL_CONTRIBUTIONS_H_

#include <memory>
#include <span>
#include <vector>

#include "core/base/job.h"
#include "core/model/model.h"
#include "core/model/variants.h"

namespace nsnt {

// baseline + the values + clamp = ClassScore, up to the rounding of doubles.
struct Attribution {
  double baseline = 0;
  std::vector<double> values;  // One for each feature.
  double clamp = 0;
};

// The log-odds of class `label` against all the others, given the inputs of a softmax.
double LogOddsAgainstRest(std::span<const double> logits, size_t label);

// The number that is explained for class `label` (0 without classes), given a row's scores.
double ClassScore(const Predictor& predictor, std::span<const double> scores, int label);

// Immutable and thread-safe. A row's attribution depends on nothing but the row and the model.
class Attributor {
 public:
  virtual ~Attributor() = default;

  // `row` reaches `leaf`.
  virtual Attribution Attribute(const Cells& row, int leaf, int label) const = 0;

  // The `values` of each of `rows`, whose leaves are given. Incomplete if `job` is cancelled.
  virtual ScoreMatrix Values(const Table& table, RowSpan rows, std::span<const int> leaves,
                             int label, const Job& job) const;
};

// Attributor::Values, with a label for each row. A row whose leaf is kNoLeaf gets zeros.
ScoreMatrix Contributions(const Attributor& attributor, const Table& table, RowSpan rows,
                          std::span<const int> leaves, std::span<const int> labels, const Job& job);

// The rows that a network's row is compared with. A model keeps no training rows, so each is a
// typical row moved just far enough to meet a rule, and rules are taken in proportion to support.
std::vector<Cells> ReferenceRows(const Model& model, std::span<const Path> paths);
size_t ReferenceRowCount(const Schema& schema);

// The method that suits `model`. The model and `paths`, one for each leaf, must outlive it.
std::unique_ptr<const Attributor> MakeAttributor(const Model& model, std::span<const Path> paths);

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_CONTRIBUTIONS_H_
