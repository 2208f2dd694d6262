#include "core/model/domain.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nsnt {
namespace {

int GridDecimals(const Feature& feature) {
  constexpr double kMostForDates = 5;  // About a second, which a printed date keeps.
  constexpr double kMost = 22;         // Greater powers of ten are not exact.
  const double most = feature.type == FeatureType::kDate ? kMostForDates : kMost;
  const double decimals = std::ceil(std::log10(300 / feature.spread));
  return static_cast<int>(std::clamp(decimals, -kMost, feature.whole_numbers ? 0 : most));
}

void SortUnique(std::vector<double>& cells) {
  std::ranges::sort(cells);
  cells.erase(std::unique(cells.begin(), cells.end()), cells.end());
}

}  // namespace

bool Freedom::Allows(double from, double to) const {
  if (from == to || std::ranges::count(categories, to) > 0) return true;
  return min <= to && to <= max && (may_rise || to < from) && (may_fall || to > from);
}

Freedom TrainingRange(const Feature& feature) {
  if (!feature.IsCategorical()) return {.min = feature.min, .max = feature.max};
  Freedom freedom{.categories = std::vector<int>(feature.categories.size())};
  std::iota(freedom.categories.begin(), freedom.categories.end(), 0);
  return freedom;
}

Domain::Domain(const Feature& feature, const Freedom& freedom, double origin)
    : feature_(&feature),
      origin_(origin),
      decimals_(GridDecimals(feature)),
      min_(freedom.min),
      max_(freedom.max),
      categories_(freedom.categories) {
  // A gap or a code can neither rise nor fall, so with a direction it stays.
  const bool gap = HasNoPlace(origin);
  if (!freedom.may_fall) min_ = gap ? HUGE_VAL : std::max(min_, origin);
  if (!freedom.may_rise) max_ = gap ? -HUGE_VAL : std::min(max_, origin);
  if (feature.whole_numbers) {
    min_ = std::ceil(min_);
    max_ = std::floor(max_);
  }
  TrimCodes();
}

// Moves each end inward, off any special code.
void Domain::TrimCodes() {
  const std::vector<double>& codes = feature_->special_codes;
  for (size_t i = 0; i < codes.size(); ++i) {
    if (min_ == codes[i]) min_ = std::max(OnGrid(min_ + Step()), std::nextafter(min_, HUGE_VAL));
    if (max_ == codes[codes.size() - 1 - i])
      max_ = std::min(OnGrid(max_ - Step()), std::nextafter(max_, -HUGE_VAL));
  }
}

void Domain::Narrow(const Condition& condition) {
  may_stay_ = may_stay_ && condition.Accepts(origin_);
  std::erase_if(categories_, [&](int category) { return !condition.Accepts(category); });
  if (condition.kind != Condition::Kind::kRange) {
    max_ = -HUGE_VAL;
    return;
  }
  min_ = std::max(min_, feature_->whole_numbers ? std::ceil(condition.lower) : condition.lower);
  if (max_ >= condition.upper && feature_->whole_numbers) {
    max_ = std::floor(std::nextafter(condition.upper, -HUGE_VAL));
  } else if (max_ >= condition.upper) {
    max_ = OnGrid(condition.upper);
    if (max_ >= condition.upper) max_ = OnGrid(max_ - Step());
    if (max_ >= condition.upper) max_ = std::nextafter(condition.upper, -HUGE_VAL);
    if (min_ < condition.upper) max_ = std::max(max_, min_);  // Narrower than the grid.
  }
  TrimCodes();
}

double Domain::Cost(double cell) const {
  if (IsMissing(origin_)) return IsMissing(cell) ? 0 : 1;
  if (feature_->IsCategorical() || HasNoPlace(origin_)) return cell == origin_ ? 0 : 1;
  return std::abs(cell - origin_) / feature_->spread;
}

std::optional<double> Domain::Nearest() const {
  if (may_stay_) return origin_;
  if (!categories_.empty()) {
    const bool commonest = std::ranges::count(categories_, feature_->typical) > 0;
    return commonest ? feature_->typical : categories_.front();
  }
  if (!HasNumbers()) return std::nullopt;
  return HasNoPlace(origin_) ? Snap(feature_->typical) : std::clamp(origin_, min_, max_);
}

void Domain::AlsoTry(double cell) {
  if (HasNumbers()) {
    also_tried_.insert(also_tried_.end(), {Snap(cell - Step()), Snap(cell), Snap(cell + Step())});
  } else if (categories_.size() > kMostTriedCategories &&
             std::ranges::count(categories_, cell) > 0) {
    also_tried_.push_back(cell);
  }
}

std::vector<double> Domain::Around(double cell) const {
  constexpr int kReach = 12;  // Each step is three times as far.
  constexpr int kEvenParts = 8;
  std::vector<double> cells = also_tried_;
  const size_t tried = std::min(categories_.size(), kMostTriedCategories);
  for (size_t i = 0; i < tried; ++i) {
    cells.push_back(categories_[i == 0 ? 0 : i * (categories_.size() - 1) / (tried - 1)]);
  }
  if (!HasNumbers()) return cells;
  const double center = HasNoPlace(cell) ? feature_->typical : cell;
  double offset = Step();
  for (int i = 0; i < kReach; ++i, offset *= 3) {
    cells.insert(cells.end(), {Snap(center - offset), Snap(center + offset)});
  }
  for (int i = 1; i < kEvenParts; ++i) {
    cells.push_back(Snap(std::lerp(min_, max_, 1.0 * i / kEvenParts)));
  }
  cells.insert(cells.end(), {min_, max_});
  SortUnique(cells);
  return cells;
}

std::vector<double> Domain::Between(double from, double to) const {
  constexpr int kParts = 16;
  std::vector<double> cells(kParts);
  for (int i = 0; i < kParts; ++i) cells[i] = Snap(std::lerp(from, to, 1.0 * i / kParts));
  SortUnique(cells);
  std::erase(cells, to);
  if (from > to) std::ranges::reverse(cells);
  return cells;
}

double Domain::OnGrid(double value) const {
  // Dividing by an exact power of ten gives the double nearest to the decimal.
  const double power = std::pow(10, std::abs(decimals_));
  const double rounded =
      decimals_ > 0 ? std::round(value * power) / power : std::round(value / power) * power;
  return rounded + 0.0;  // Never -0.
}

double Domain::Snap(double value) const {
  value = std::clamp(OnGrid(value), min_, max_);
  for (const double code : feature_->special_codes) {
    if (value == code) value = std::min(OnGrid(value + Step()), max_);
  }
  return feature_->IsSpecial(value) ? max_ : value;
}

double Domain::Step() const { return std::pow(10, -decimals_); }

}  // namespace nsnt
