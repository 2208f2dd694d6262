// A criterion scores a split from sums over the rows on one side. It has:
//   Width()                   how many sums it keeps, starting with kRows and kWeight
//   Focus(rows)               turns to a node; false if no split of it can help
//   Add(i, sums)              adds the node's i-th row
//   Gain(left, total)         the drop in loss, or kNoGain for a split that is not allowed
//   CategoryOrders(total)     which orders of the categories are worth sweeping
//   CategoryKey(order, sums)  where a category stands in one of those
// It may also have:
//   AllowsThreshold(feature, left, total)  false for a threshold that must not be taken
#ifndef NSNT_CORE_TREE_CRITERION_H_
#define NSNT_CORE_TREE_CRITERION_H_

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <vector>

#include "core/data/table.h"

namespace nsnt {

inline constexpr size_t kRows = 0;
inline constexpr size_t kWeight = 1;
inline constexpr double kNoGain = -1;

// The drop in weighted squared error, summed over `outputs` weighted sums that follow kWeight.
inline double SquaredErrorDrop(const double* left, const double* total, size_t outputs) {
  const double right_weight = total[kWeight] - left[kWeight];
  if (right_weight <= 0) return kNoGain;
  const double left_share = left[kWeight] / total[kWeight];
  double squares = 0;
  for (size_t i = kWeight + 1; i <= kWeight + outputs; ++i) {
    const double excess = left[i] - left_share * total[i];
    squares += excess * excess;
  }
  return squares / (left_share * right_weight);
}

// The drop in the squared error of one indicator: that of the group of classes which lean left.
// Breiman's twoing rule, over `classes` weights that follow kWeight.
inline double TwoingDrop(const double* left, const double* total, size_t classes) {
  const double right_weight = total[kWeight] - left[kWeight];
  if (right_weight <= 0) return kNoGain;
  const double left_share = left[kWeight] / total[kWeight];
  double excess = 0;
  for (size_t i = kWeight + 1; i <= kWeight + classes; ++i) {
    excess += std::abs(left[i] - left_share * total[i]) / 2;
  }
  return excess * excess / (left_share * right_weight);
}

// Weighted squared error. On a target of 0 and 1 it is half the Gini impurity.
class SquaredError {
 public:
  explicit SquaredError(const Dataset& data) : data_(data) {}

  static constexpr size_t Width() { return 3; }

  bool Focus(RowSpan rows) {
    // Measuring from one of the node's own targets keeps a large offset from drowning the gains.
    const double origin = data_.target[rows.front()];
    bool varies = false;
    node_.resize(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      const double weight = data_.weights[rows[i]];
      const double offset = data_.target[rows[i]] - origin;
      node_[i] = {weight, weight * offset};
      varies |= offset != 0;
    }
    return varies;
  }

  void Add(size_t i, double* sums) const {
    sums[kRows] += 1;
    sums[kWeight] += node_[i].weight;
    sums[kTarget] += node_[i].weighted_target;
  }

  static double Gain(const double* left, const double* total) {
    return SquaredErrorDrop(left, total, 1);
  }

  // The best subset is a prefix of the categories in order of their means (Fisher, 1958).
  static std::vector<size_t> CategoryOrders(const double* /*total*/) { return {kTarget}; }
  static double CategoryKey(size_t order, const double* sums) {
    return sums[order] / sums[kWeight];
  }

 protected:
  static constexpr size_t kTarget = 2;

 private:
  struct Observation {
    double weight;
    double weighted_target;
  };

  const Dataset& data_;
  std::vector<Observation> node_;
};

// A criterion over the weight of each class.
template <double (*Drop)(const double* left, const double* total, size_t classes)>
class ClassCriterion {
 public:
  explicit ClassCriterion(const Dataset& data)
      : data_(data), classes_(data.schema.classes.size()) {}

  size_t Width() const { return kFirstClass + classes_; }

  bool Focus(RowSpan rows) {
    bool varies = false;
    node_.resize(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      node_[i] = {data_.weights[rows[i]], kFirstClass + static_cast<size_t>(data_.target[rows[i]])};
      varies |= node_[i].place != node_[0].place;
    }
    return varies;
  }

  void Add(size_t i, double* sums) const {
    sums[kRows] += 1;
    sums[kWeight] += node_[i].weight;
    sums[node_[i].place] += node_[i].weight;
  }

  double Gain(const double* left, const double* total) const { return Drop(left, total, classes_); }

  // No one order holds the best subset, so the shares of the heaviest classes each give one.
  std::vector<size_t> CategoryOrders(const double* total) const {
    std::vector<size_t> places(classes_);
    std::iota(places.begin(), places.end(), kFirstClass);
    std::ranges::stable_sort(places, [&](size_t a, size_t b) { return total[a] > total[b]; });
    places.resize(std::min(classes_, kMostOrders));
    return places;
  }
  static double CategoryKey(size_t order, const double* sums) {
    return sums[order] / sums[kWeight];
  }

 private:
  static constexpr size_t kFirstClass = 2;
  static constexpr size_t kMostOrders = 8;

  struct Observation {
    double weight;
    size_t place;  // Of its class among the sums.
  };

  const Dataset& data_;
  size_t classes_;
  std::vector<Observation> node_;
};

// Weighted Gini impurity: the squared error of the classes' indicators.
using Gini = ClassCriterion<SquaredErrorDrop>;
// Parts many classes into two even groups, where Gini tends to peel off one class a level.
using Twoing = ClassCriterion<TwoingDrop>;

// Calls `function` with CART's criterion for `data`.
template <typename Function>
auto WithCartCriterion(const Dataset& data, const Function& function) {
  return data.schema.ClassCount() > 2 ? function(Gini(data)) : function(SquaredError(data));
}

}  // namespace nsnt

#endif  // NSNT_CORE_TREE_CRITERION_H_
