#include "core/assess/tally.h"

#include <algorithm>
#include <cmath>

namespace nsnt {

v1::Estimate MakeEstimate(double value, Bounds bounds) {
  v1::Estimate estimate;
  estimate.set_value(value);
  if (std::isfinite(bounds.upper - bounds.lower) && bounds.lower < bounds.upper) {
    estimate.set_lower(bounds.lower);
    estimate.set_upper(bounds.upper);
  }
  return estimate;
}

void Tally::Add(double value, double weight) {
  if (rows_++ == 0) origin_ = value;
  const double term = weight * (value - origin_);
  weight_ += weight;
  sum_ += term;
  squared_weights_ += weight * weight;
  first_moment_ += weight * term;
  second_moment_ += term * term;
}

double Tally::Variance() const {
  const double mean = sum_ / weight_;
  const double squares = second_moment_ - 2 * mean * first_moment_ + mean * mean * squared_weights_;
  return std::max(0.0, squares) / weight_ / weight_;
}

double Tally::Margin() const {
  return StudentT975(EffectiveRows() - 1) * std::sqrt(UnbiasedVariance());
}

v1::Estimate Tally::AsShare() const {
  const double share = std::clamp(Mean(), 0.0, 1.0);
  // As many equal rows as would give this variance.
  const double rows = share * (1 - share) / Variance();
  return MakeEstimate(share, WilsonInterval(share, std::isnormal(rows) ? rows : EffectiveRows()));
}

v1::Estimate Tally::AsMean() const {
  return MakeEstimate(Mean(), {Mean() - Margin(), Mean() + Margin()});
}

v1::Estimate Tally::AsRate() const {
  const double factor = std::exp(Margin() / Mean());
  return MakeEstimate(Mean(), {Mean() / factor, Mean() * factor});
}

v1::Estimate Tally::Less(const Tally& other) const {
  const double difference = Mean() - other.Mean();
  const double mine = UnbiasedVariance();
  const double theirs = other.UnbiasedVariance();
  const double degrees =
      std::pow(mine + theirs, 2) /
      (mine * mine / (EffectiveRows() - 1) + theirs * theirs / (other.EffectiveRows() - 1));
  const double margin = StudentT975(degrees) * std::sqrt(mine + theirs);
  return MakeEstimate(difference, {difference - margin, difference + margin});
}

v1::Estimate Tally::Over(const Tally& other) const {
  const double ratio = Mean() / other.Mean();
  const double variance =
      Variance() / std::pow(Mean(), 2) + other.Variance() / std::pow(other.Mean(), 2);
  const double factor = std::exp(kNormal975 * std::sqrt(variance));
  return MakeEstimate(ratio, {ratio / factor, ratio * factor});
}

}  // namespace nsnt
