// Shares a row's score among its features. docs/explanations.md gives the methods.
#ifndef NSNT_CORE_MODEL_CONTRIBUTIONS_H_
#define NSNT_CORE_MODEL_CONTRIBUTIONS_H_

#include <algorithm>
#include <span>
#include <vector>

#include "core/base/job.h"
#include "core/model/model.h"
#include "core/model/variants.h"
#include "core/objective/meaning.h"

namespace nsnt {

// baseline + the values + clamp = ClassScore, up to the rounding of doubles.
struct Attribution {
  double baseline = 0;
  std::vector<double> values;  // One for each feature.
  double clamp = 0;
};

// ScoreOfClass for the numbers that the leaves and curves hold, which may be points on a scale.
SignedScore StoredScoreOfClass(const Predictor& predictor, int label);

// The number that is explained for class `label` (0 without classes), given a row's scores. On a
// points scale it is the sum of the points, negated for the positive class.
double ClassScore(const Predictor& predictor, std::span<const double> scores, int label);

// The same for each row of `scores`.
std::vector<double> ClassScores(const Predictor& predictor, ScoreMatrix scores, int label);

// What that number measures, as v1::Explanation::scale names it.
const char* ScaleName(const Predictor& predictor);

// The change in that number that is too small to be a reason.
double MaterialChange(const Model& model);

// How much a leaf counts in a baseline.
inline double Support(const v1::LeafEvidence& leaf) { return std::max<double>(1, leaf.support()); }

// Shape::MakeAttributor gives one. Immutable and thread-safe. A row's attribution depends on
// nothing but the row and the model.
class Attributor {
 public:
  virtual ~Attributor() = default;

  // `row` reaches `leaf`.
  virtual Attribution Attribute(const Cells& row, int leaf, int label) const = 0;

  // The `values` of each of `rows`, whose leaves are given. Incomplete if `job` is cancelled.
  virtual ScoreMatrix Values(const Table& table, RowSpan rows, std::span<const int> leaves,
                             int label, const Job& job) const;

  // What reasons are ranked by: Values, but with 0 in place of a positive one where the shape can
  // tell that no ordinary value of that feature would lower the row's score materially.
  virtual ScoreMatrix Pushes(const Table& table, RowSpan rows, std::span<const int> leaves,
                             int label, const Job& job) const {
    return Values(table, rows, leaves, label, job);
  }

  // The same for one row, given its `values`.
  virtual void ToPushes(const Cells& /*row*/, int /*leaf*/, int /*label*/,
                        std::vector<double>& /*values*/) const {}
};

// Attributor::Values or Pushes, with a label for each row. A row whose leaf is kNoLeaf gets zeros.
ScoreMatrix Contributions(const Attributor& attributor, const Table& table, RowSpan rows,
                          std::span<const int> leaves, std::span<const int> labels, const Job& job,
                          decltype(&Attributor::Values) measure = &Attributor::Values);

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_CONTRIBUTIONS_H_
