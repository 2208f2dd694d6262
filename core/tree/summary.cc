#include "core/tree/summary.h"

#include <cstddef>

namespace nsnt {

TargetSummary::TargetSummary(const Schema& schema) : class_weights_(schema.classes.size()) {}

void TargetSummary::Add(const Dataset& data, RowIndex row) {
  if (class_weights_.empty()) return target_.Merge({data.weights[row], data.target[row]});
  target_.weight += data.weights[row];
  class_weights_[static_cast<size_t>(data.target[row])] += data.weights[row];
}

void TargetSummary::Merge(const TargetSummary& other) {
  target_.Merge(other.target_);
  for (size_t i = 0; i < class_weights_.size(); ++i) class_weights_[i] += other.class_weights_[i];
}

std::vector<double> TargetSummary::Means() const {
  if (class_weights_.empty()) return {target_.mean};
  std::vector<double> shares = class_weights_;
  for (double& share : shares) share /= Weight();
  return shares;
}

double TargetSummary::Error() const {
  if (class_weights_.empty()) return target_.squares;
  double error = 0;
  for (const double weight : class_weights_) error += weight * (1 - weight / Weight());
  return error;
}

double TargetSummary::ExcessError(const std::vector<double>& means) const {
  if (Weight() == 0) return 0;
  const std::vector<double> own = Means();
  double squares = 0;
  for (size_t i = 0; i < own.size(); ++i) squares += (own[i] - means[i]) * (own[i] - means[i]);
  return Weight() * squares;
}

}  // namespace nsnt
