#ifndef NSNT_CORE_EXPLAIN_CONDITION_H_
#define NSNT_CORE_EXPLAIN_CONDITION_H_

#include <cmath>
#include <cstdint>
#include <limits>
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
    kMissing,  // no value passes
    kSum,      // lower <= the sum of `terms`, or that sum < upper
  };

  Kind kind = Kind::kRange;
  int feature = 0;       // Not for kSum.
  bool missing = false;  // A missing value passes.
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();
  std::vector<int> categories;  // Ascending.
  const std::vector<Term>* terms = nullptr;

  bool HasLower() const { return std::isfinite(lower); }
  bool HasUpper() const { return std::isfinite(upper); }

  // The feature's cell, or the sum.
  double Subject(std::span<const double> row) const;

  // Whether a row with this Subject passes.
  bool Accepts(double subject) const;
};

// The condition for taking the right or left side of `split`.
Condition SideCondition(const Split& split, bool right);

// The conditions of `path`, merged to one for each feature, in the order that they are first met.
std::vector<Condition> PathConditions(const Tree& tree, const Path& path);

// How far `term` typically moves its sum: a spread of a number, or an indicator's switch.
double TermSpread(const Schema& schema, const Term& term);

// The typical variation of a condition's Subject: the unit that makes distances comparable.
double SubjectSpread(const Schema& schema, const Condition& condition);

}  // namespace nsnt

#endif  // NSNT_CORE_EXPLAIN_CONDITION_H_
