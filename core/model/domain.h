#ifndef NSNT_CORE_MODEL_DOMAIN_H_
#define NSNT_CORE_MODEL_DOMAIN_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "core/data/schema.h"
#include "core/model/condition.h"

namespace nsnt {

inline constexpr size_t kMostTriedCategories = 32;

// What the caller lets a counterfactual do to one feature.
struct Freedom {
  // New values of a number or date; none where min > max.
  double min = 1;
  double max = 0;
  bool may_rise = true;
  bool may_fall = true;
  std::vector<int> categories;  // New categories.

  // Whether the cell `from` may become `to`, which is not missing.
  bool Allows(double from, double to) const;
};

// Any value in the range, or among the categories, seen in training.
Freedom TrainingRange(const Feature& feature);

// The cells that one feature of one row may take in a counterfactual. New numbers lie on a decimal
// grid of about a thousandth of the feature's spread, or of whole numbers, or at an end. None is a
// special code.
class Domain {
 public:
  // `feature` must outlive it. `origin` is the row's own cell.
  Domain(const Feature& feature, const Freedom& freedom, double origin);

  // Keeps just the cells that pass `condition`, which is on this feature.
  void Narrow(const Condition& condition);

  // The size of the change from the origin to `cell`; see v1::Counterfactual::distance.
  double Cost(double cell) const;

  // Whether a nearer cell is cheaper. Otherwise every change costs the same.
  bool CostsByDistance() const { return HasNumbers() && !HasNoPlace(origin_); }

  // The cheapest cell, if there is any.
  std::optional<double> Nearest() const;

  // Whether the feature may take any category other than by staying as it is.
  bool HasCategories() const { return !categories_.empty(); }

  // Makes Around offer this category, or the numbers next to this one, where they are allowed.
  // Call it after Narrow.
  void AlsoTry(double cell);

  // Cells to try next from `cell`. Numbers lie densely near it, and sparsely up to both ends. Of
  // over kMostTriedCategories categories it takes that many, evenly spaced in the Freedom's order.
  std::vector<double> Around(double cell) const;

  // Cells evenly spaced from `from` toward `to`, both numbers, without `to`.
  std::vector<double> Between(double from, double to) const;

 private:
  bool HasNumbers() const { return min_ <= max_; }
  // A gap or a special code is no nearer to one number than to another.
  bool HasNoPlace(double cell) const { return IsMissing(cell) || feature_->IsSpecial(cell); }
  void TrimCodes();
  double OnGrid(double value) const;
  double Snap(double value) const;
  double Step() const;

  const Feature* feature_;
  double origin_;
  bool may_stay_ = true;
  int decimals_ = 0;  // Of the grid; below zero for tens, hundreds and so on.
  double min_;
  double max_;
  std::vector<int> categories_;
  std::vector<double> also_tried_;
};

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_DOMAIN_H_
