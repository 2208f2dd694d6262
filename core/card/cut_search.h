// The search for the best cut of a node's rows, from sums over each column's slots.
#ifndef NSNT_CORE_CARD_CUT_SEARCH_H_
#define NSNT_CORE_CARD_CUT_SEARCH_H_

#include <Eigen/Core>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/card/cuts.h"
#include "core/card/rule_fitter.h"

namespace nsnt::card_fit {

struct Cut {
  double guess = -HUGE_VAL;  // At its profit, in units.
  double price = 0;          // On top of a rule's.
  Split split;
};

// No cut leaves a side with too few rows or events, or a sliver of a column.
class CutSearch {
 public:
  // The arguments must outlive it.
  CutSearch(const Draft& draft, const RuleFitter& fitter, RowSpan rows, size_t least_rows);

  // The best cut of each of `columns` that has one, if both sides get new points and weights in
  // place of `whole`, the fit of `sums`.
  std::vector<Cut> Fresh(std::span<const CutColumn* const> columns, const RuleFitter::RowSums& sums,
                         const RuleFitter::RuleFit& whole) const;

  // The best cut of `column` where each row saves its entry of `savings` by going right.
  std::optional<Cut> Moved(const CutColumn& column, std::span<const double> savings) const;

 private:
  using Slots = Eigen::ArrayXXf;  // A column of sums for each slot.
  using Gain = absl::FunctionRef<double(const Eigen::ArrayXf& left, const Eigen::ArrayXf& right)>;

  double Guess(const Eigen::ArrayXf& side) const;
  std::vector<std::vector<uint32_t>> Orders(const CutColumn& column, const Slots& slots) const;
  void Scan(const CutColumn& column, const Slots& slots, std::span<const uint32_t> order, Gain gain,
            Cut& best) const;

  const Draft& draft_;
  const RuleFitter& fitter_;
  const Pricing& pricing_;
  const RowSpan rows_;
  const double least_rows_;
  const Eigen::Index scores_;
  const Eigen::Index curves_;
};

}  // namespace nsnt::card_fit

#endif  // NSNT_CORE_CARD_CUT_SEARCH_H_
