#ifndef NSNT_CORE_MODEL_CONDITION_H_
#define NSNT_CORE_MODEL_CONDITION_H_

#include <cmath>
#include <cstdint>
#include <limits>
#include <mutex>
#include <span>
#include <vector>

#include "core/data/schema.h"
#include "core/tree/tree.h"

namespace nsnt {

// All that a path asks of one feature, or of one oblique sum. It points into its tree.
struct Condition {
  enum class Kind : uint8_t {
    kRange,    // lower <= feature < upper; with neither bound, any value
    kIn,       // feature is one of `categories`
    kNotIn,    // feature has a value outside `categories`, seen in training or not
    kMissing,  // no value passes, but for `exceptions`
    kSum,      // lower <= the sum of `terms`, or that sum < upper
  };

  Kind kind = Kind::kRange;
  int feature = 0;       // Not for kSum.
  bool missing = false;  // A missing value passes.
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();
  std::vector<int> categories;  // Ascending.
  const std::vector<Term>* terms = nullptr;
  std::vector<double> exceptions;  // Special codes that get the opposite answer. Ascending.

  bool HasLower() const { return std::isfinite(lower); }
  bool HasUpper() const { return std::isfinite(upper); }

  // The feature's cell, or the sum.
  double Subject(std::span<const double> row) const;

  // Whether a row with this Subject passes.
  bool Accepts(double subject) const;

  // The `exceptions` that pass, or those that do not.
  std::vector<double> Exceptions(bool passing) const;
};

// The condition for taking the right or left side of `split`.
Condition SideCondition(const Split& split, bool right);

// The conditions of `path`, merged to one for each feature, in the order that they are first met.
std::vector<Condition> PathConditions(const Tree& tree, const Path& path);

// Whether `split` asks about one categorical feature.
bool IsOnCategories(const Schema& schema, const Split& split);

// The PathConditions of every leaf. Many leaves can repeat one long list of categories, so a leaf's
// lists are made only when they are first needed. Thread-safe; the tree must outlive it.
class LeafConditions {
 public:
  LeafConditions(const Schema& schema, const Tree& tree);

  const std::vector<Path>& Paths() const { return paths_; }

  const std::vector<Condition>& All(int leaf) const;

  // Those of All that are not on a categorical feature.
  const std::vector<Condition>& OnNumbers(int leaf) const { return on_numbers_[leaf]; }

 private:
  struct Lazy {
    std::once_flag made;
    std::vector<Condition> conditions;
  };

  const Tree& tree_;
  std::vector<Path> paths_;
  std::vector<std::vector<Condition>> on_numbers_;
  mutable std::vector<Lazy> all_;
};

// How far `term` typically moves its sum: its coefficient times the feature's spread, or times 1
// for an indicator.
double TermSpread(const Schema& schema, const Term& term);

// The typical variation of a condition's Subject: the unit that makes distances comparable.
double SubjectSpread(const Schema& schema, const Condition& condition);

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_CONDITION_H_
