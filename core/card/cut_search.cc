#include "core/card/cut_search.h"

#include <algorithm>
#include <array>
#include <utility>

namespace nsnt::card_fit {
namespace {

using Eigen::ArrayXf;
using Eigen::Index;

// A slot's sums begin with these. For a fresh cut, there follow each score's curvature, each
// score's pull, and then for each curve its products with 1, with the pull and with itself. For a
// moved one, the saving follows.
enum SlotSum : uint8_t { kSlotRows, kSlotEvents, kSlotSquares, kSlotCurvature, kSlotRest };

std::vector<uint32_t> UsedSlots(const Eigen::ArrayXXf& slots) {
  std::vector<uint32_t> used;
  for (uint32_t slot = 0; slot < slots.cols(); ++slot) {
    if (slots(kSlotRows, slot) > 0) used.push_back(slot);
  }
  return used;
}

// Whether the ordered slots of `side` are bounded at both ends, and hold few of all the rows.
bool IsSliver(const CutColumn& column, std::span<const uint32_t> side, double least_share) {
  constexpr double kTailShare = 0.02;
  const uint32_t gap = column.SlotCount() - 1;
  if (side.front() == gap) side = side.subspan(1);
  if (!side.empty() && side.back() == gap) side = side.first(side.size() - 1);
  return !side.empty() && column.Share(0, side.front()) > kTailShare &&
         column.Share(side.back() + 1, gap) > kTailShare &&
         column.Share(side.front(), side.back() + 1) < least_share;
}

}  // namespace

CutSearch::CutSearch(const Draft& draft, const RuleFitter& fitter, RowSpan rows, size_t least_rows)
    : draft_(draft),
      fitter_(fitter),
      pricing_(fitter.pricing),
      rows_(rows),
      least_rows_(static_cast<double>(least_rows)),
      scores_(fitter.pulls.rows()),
      curves_(fitter.values.rows()) {}

std::vector<Cut> CutSearch::Fresh(std::span<const CutColumn* const> columns,
                                  const RuleFitter::RowSums& sums,
                                  const RuleFitter::RuleFit& whole) const {
  ArrayXf terms(kSlotRest + 2 * scores_ + 3 * curves_);
  std::vector<Slots> slots;
  slots.reserve(columns.size());
  for (const CutColumn* column : columns)
    slots.emplace_back(Slots::Zero(terms.size(), column->SlotCount()));
  const Eigen::ArrayXd firmness = sums.curvatures + pricing_.StepPrior();
  const ArrayXf points = (sums.pulls / firmness).cast<float>();
  const ArrayXf means = (sums.products.col(curves_) / firmness[0]).cast<float>();
  const ArrayXf changes = whole.changes.cast<float>();
  ArrayXf values(curves_);
  for (const RowIndex row : rows_) {
    values = fitter_.values.col(row) - means;
    const auto curvatures = fitter_.curvatures.col(row);
    terms.head<kSlotRest>() << 1, fitter_.events[row], fitter_.squares[row], curvatures.sum();
    terms.segment(kSlotRest, scores_) = curvatures;
    terms.segment(kSlotRest + scores_, scores_) =
        fitter_.pulls.col(row) - curvatures * (points + (changes * values).sum());
    auto of_curves = terms.tail(3 * curves_);
    of_curves.head(curves_) = curvatures[0] * values;
    of_curves.segment(curves_, curves_) = terms[kSlotRest + scores_] * values;
    of_curves.tail(curves_) = curvatures[0] * values.square();
    for (size_t i = 0; i < columns.size(); ++i) slots[i].col(columns[i]->SlotOf(row)) += terms;
  }
  const auto gain = [&](const ArrayXf& left, const ArrayXf& right) {
    return Guess(left) + Guess(right);
  };
  std::vector<Cut> cuts;
  for (size_t i = 0; i < columns.size(); ++i) {
    Cut best;
    for (const std::vector<uint32_t>& order : Orders(*columns[i], slots[i]))
      Scan(*columns[i], slots[i], order, gain, best);
    if (std::isfinite(best.guess)) cuts.push_back(std::move(best));
  }
  return cuts;
}

std::optional<Cut> CutSearch::Moved(const CutColumn& column,
                                    std::span<const double> savings) const {
  Slots slots = Slots::Zero(kSlotRest + 1, column.SlotCount());
  for (size_t i = 0; i < rows_.size(); ++i) {
    const RowIndex row = rows_[i];
    slots.col(column.SlotOf(row)).head<kSlotRest + 1>() += Eigen::Array<float, kSlotRest + 1, 1>(
        1, fitter_.events[row], fitter_.squares[row], fitter_.curvatures.col(row).sum(),
        static_cast<float>(savings[i]));
  }
  std::vector<uint32_t> order = UsedSlots(slots);
  if (!column.IsOrdered()) {
    std::ranges::stable_sort(order, {}, [&](uint32_t slot) { return slots(kSlotRest, slot); });
  } else if (slots(kSlotRest, slots.cols() - 1) < 0) {
    std::ranges::rotate(order, order.end() - 1);  // The gaps go left.
  }
  Cut best;
  Scan(
      column, slots, order,
      [&](const ArrayXf&, const ArrayXf& right) { return right[kSlotRest] / pricing_.unit; }, best);
  if (!std::isfinite(best.guess)) return std::nullopt;
  return best;
}

// What new points and weights would save on one side, from each curve's own sums alone. Curves
// overlap, so each after the best counts for less.
double CutSearch::Guess(const ArrayXf& side) const {
  double gain = 0;
  for (Index score = kSlotRest; score < kSlotRest + scores_; ++score)
    gain += std::pow(side[score + scores_], 2) / (std::abs(side[score]) + pricing_.StepPrior());
  const double firmness = std::abs(side[kSlotRest]) + pricing_.StepPrior();
  const double prior = pricing_.WeightPrior(pricing_.recipe->weight_price);
  std::array<double, CardRecipe::kMostWeights + 1> best{};
  for (Index i = kSlotRest + 2 * scores_, end = i + curves_; i < end; ++i) {
    const double mean = side[i] / firmness;
    const double pull = side[i + curves_] - mean * side[kSlotRest + 1];
    best.back() = pull * pull / (std::abs(side[i + 2 * curves_] - mean * side[i]) + prior);
    for (size_t j = best.size() - 1; j > 0 && best[j] > best[j - 1]; --j)
      std::swap(best[j], best[j - 1]);
  }
  for (int i = 0; i < CardRecipe::kMostWeights; ++i) gain += best[i] / (1 + i);
  return gain / pricing_.unit;
}

// The orders of the slots whose beginnings are worth trying as one side.
std::vector<std::vector<uint32_t>> CutSearch::Orders(const CutColumn& column,
                                                     const Slots& slots) const {
  std::vector<uint32_t> used = UsedSlots(slots);
  std::vector<std::vector<uint32_t>> orders = {used};
  if (column.IsOrdered()) {
    if (used.back() + 1 < slots.cols()) return orders;
    std::ranges::rotate(used, used.end() - 1);  // The gaps go left.
    orders.push_back(used);
    return orders;
  }
  // Labels are sorted by the points that they ask for, and by the weight, each where they differ
  // most.
  const auto sorted_by = [&](Index first_firmness, Index first_pull, Index count) {
    const Slots pulls = slots.middleRows(first_pull, count);
    const Slots steps = pulls / (slots.middleRows(first_firmness, count) + pricing_.noise);
    Index most = 0;
    (pulls * steps).rowwise().sum().maxCoeff(&most);
    std::ranges::stable_sort(used, {}, [&](uint32_t slot) { return steps(most, slot); });
    return used;
  };
  orders[0] = sorted_by(kSlotRest, kSlotRest + scores_, scores_);
  const Index end = slots.rows();
  if (curves_ > 0) orders.push_back(sorted_by(end - curves_, end - 2 * curves_, curves_));
  return orders;
}

void CutSearch::Scan(const CutColumn& column, const Slots& slots, std::span<const uint32_t> order,
                     Gain gain, Cut& best) const {
  const CardRecipe& recipe = *pricing_.recipe;
  const auto stands = [&](const ArrayXf& side, std::span<const uint32_t> its_slots) {
    return side[kSlotRows] >= least_rows_ && side[kSlotEvents] >= 2 * pricing_.least_events &&
           !(column.IsOrdered() && IsSliver(column, its_slots, recipe.least_band_share));
  };
  const auto surcharge = [&](const ArrayXf& side) {
    return pricing_.Surcharge(side[kSlotSquares], side[kSlotCurvature]);
  };
  const double entry_price = draft_.HasCurve(column.Index()) ? 0 : pricing_.column_price;
  const ArrayXf all = slots.rowwise().sum();
  ArrayXf left = ArrayXf::Zero(all.size());
  ArrayXf right;
  for (size_t count = 1; count < order.size(); ++count) {
    left += slots.col(order[count - 1]);
    right = all - left;
    const std::span<const uint32_t> before = order.first(count);
    const std::span<const uint32_t> after = order.subspan(count);
    if (!stands(left, before) || !stands(right, after)) continue;
    uint32_t threshold = before.back();
    for (uint32_t slot = threshold; slot < after.front(); ++slot) {
      if (column.Digits(slot) < column.Digits(threshold)) threshold = slot;
    }
    const double price =
        entry_price + (column.IsOrdered()
                           ? recipe.digit_price * column.Digits(threshold)
                           : recipe.label_price * static_cast<double>(order.size() - 2));
    const double factor = std::max(surcharge(left), surcharge(right));
    const double guess = gain(left, right) - factor * (recipe.rule_price + price);
    if (!(guess > best.guess)) continue;
    best = {guess, factor * price,
            column.Between(before, after, threshold, right[kSlotRows] > left[kSlotRows])};
  }
}

}  // namespace nsnt::card_fit
