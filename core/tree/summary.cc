#include "core/tree/summary.h"

namespace nsnt {

TargetSummary::TargetSummary(const Schema& schema) : class_weights_(schema.classes.size()) {}

void TargetSummary::Add(const Dataset& data, RowIndex row) {
  ++rows_;
  if (class_weights_.empty()) return MergeNumbers(data.weights[row], data.target[row], 0);
  weight_ += data.weights[row];
  class_weights_[static_cast<size_t>(data.target[row])] += data.weights[row];
}

void TargetSummary::Merge(const TargetSummary& other) {
  if (other.rows_ == 0) return;
  rows_ += other.rows_;
  if (class_weights_.empty()) return MergeNumbers(other.weight_, other.mean_, other.squares_);
  weight_ += other.weight_;
  for (size_t i = 0; i < class_weights_.size(); ++i) class_weights_[i] += other.class_weights_[i];
}

// Updating the mean, rather than a sum, gives equal targets exactly their value and no error.
void TargetSummary::MergeNumbers(double weight, double mean, double squares) {
  const double share = weight / (weight_ + weight);
  const double gap = mean - mean_;
  squares_ += squares + weight_ * share * gap * gap;
  mean_ += share * gap;
  weight_ += weight;
}

std::vector<double> TargetSummary::Means() const {
  if (class_weights_.empty()) return {mean_};
  std::vector<double> shares = class_weights_;
  for (double& share : shares) share /= weight_;
  return shares;
}

double TargetSummary::Error() const {
  if (class_weights_.empty() || rows_ == 0) return squares_;
  double error = 0;
  for (const double weight : class_weights_) error += weight * (1 - weight / weight_);
  return error;
}

double TargetSummary::ErrorOf(const std::vector<double>& means) const {
  if (rows_ == 0) return 0;
  const std::vector<double> own = Means();
  double error = Error();
  for (size_t i = 0; i < own.size(); ++i) {
    error += weight_ * (own[i] - means[i]) * (own[i] - means[i]);
  }
  return error;
}

}  // namespace nsnt
