#include "core/distill/boost_finder.h"

#include <algorithm>
#include <array>
#include <utility>

namespace nsnt {
namespace {

using Sums = BoostFinder::Sums;
constexpr int kSlope = 0;
constexpr int kCurvature = 1;
constexpr int kCount = 2;

// Several columns a pass share the loads of each row, and hide each other's waits for memory.
template <size_t kColumns>
void AddToHistograms(RowSpan rows, const Sums* derivatives, std::span<const ByteColumn> bytes,
                     const uint32_t* columns, const size_t* offsets, Sums* histogram) {
  std::array<const uint8_t*, kColumns> bins;
  std::array<Sums*, kColumns> sums;
  for (size_t i = 0; i < kColumns; ++i) {
    bins[i] = bytes[columns[i]].bins.data();
    sums[i] = histogram + offsets[i];
  }
  for (const RowIndex row : rows) {
    const Sums one = derivatives[row];
#pragma GCC unroll 6
    for (size_t i = 0; i < kColumns; ++i) sums[i][bins[i][row]] += one;
  }
}

}  // namespace

void BoostFinder::Begin(std::span<const uint32_t> columns) {
  columns_.assign(columns.begin(), columns.end());
  offsets_ = {0};
  for (const uint32_t column : columns)
    offsets_.push_back(offsets_.back() + bytes_[column].bin_count);
  leaf_at_.clear();
  steps_.clear();
}

void BoostFinder::Count(RowSpan rows, Leaf& leaf) const {
  leaf.histogram.assign(offsets_.back(), Sums::Zero());
  constexpr std::array kByColumns = {AddToHistograms<1>, AddToHistograms<2>, AddToHistograms<3>,
                                     AddToHistograms<4>, AddToHistograms<5>, AddToHistograms<6>};
  // The passes take nearly equal numbers of columns, since one of few wastes its time waiting.
  const size_t passes = (columns_.size() + kByColumns.size() - 1) / kByColumns.size();
  for (size_t pass = 0; pass < passes; ++pass) {
    const size_t first = columns_.size() * pass / passes;
    const size_t count = columns_.size() * (pass + 1) / passes - first;
    kByColumns[count - 1](rows, derivatives_.data(), bytes_, &columns_[first], &offsets_[first],
                          leaf.histogram.data());
  }
  leaf.total.setZero();
  for (size_t bin = 0; bin < offsets_[1]; ++bin) leaf.total += leaf.histogram[bin];
}

std::optional<SplitProposal> BoostFinder::Find(RowSpan rows, size_t min_child_rows) {
  if (leaf_at_.empty()) {
    leaves_.resize(std::max<size_t>(1, leaves_.size()));
    Count(rows, leaves_[0]);
  }
  const uint8_t index = leaf_at_[rows.data()];
  Leaf& leaf = leaves_[index];
  const Sums total = leaf.total;
  const auto least_rows = static_cast<float>(min_child_rows);
  const float unsplit = total[kSlope] * total[kSlope] / (total[kCurvature] + ridge_);
  float best = unsplit;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const Sums* bins = &leaf.histogram[offsets_[i]];
    const size_t bin_count = offsets_[i + 1] - offsets_[i];
    const uint8_t sides_for_missing = bins[0][kCount] > 0 ? 2 : 1;
    for (uint8_t missing_right = 0; missing_right < sides_for_missing; ++missing_right) {
      Sums left = Sums::Zero();
      for (size_t bin = missing_right + 1; bin < bin_count; ++bin) {
        left += bins[bin - 1];
        if (left[kCount] < least_rows) continue;
        const Sums right = total - left;
        if (right[kCount] < least_rows) break;
        // Both sides' slope^2 / curvature over one denominator, which spares the divisions.
        const float on_left = left[kCurvature] + ridge_;
        const float on_right = right[kCurvature] + ridge_;
        const float above =
            left[kSlope] * left[kSlope] * on_right + right[kSlope] * right[kSlope] * on_left;
        if (above <= best * on_left * on_right || bins[bin - 1][kCount] == 0) continue;
        best = above / (on_left * on_right);
        leaf.best = {columns_[i], index, static_cast<uint8_t>(bin), missing_right};
      }
    }
  }
  if (!(best > unsplit)) return std::nullopt;
  return SplitProposal{.gain = best - unsplit};
}

size_t BoostFinder::Divide(const Split& /*split*/, const Table& /*table*/,
                           std::span<RowIndex> rows) {
  const BoostedTree::Step step = steps_.emplace_back(leaves_[leaf_at_[rows.data()]].best);
  const uint8_t* bins = bytes_[step.column].bins.data();
  const size_t left_rows =
      PartitionBy([=](RowIndex row) { return step.GoesRight(bins[row]); }, rows);
  leaves_.resize(std::max(steps_.size() + 1, leaves_.size()));
  leaf_at_[rows.data() + left_rows] = static_cast<uint8_t>(steps_.size());

  Leaf& parent = leaves_[step.leaf];
  Leaf& smaller = leaves_[steps_.size()];
  const bool left_is_smaller = 2 * left_rows < rows.size();
  Count(left_is_smaller ? rows.first(left_rows) : rows.subspan(left_rows), smaller);
  for (size_t bin = 0; bin < offsets_.back(); ++bin)
    parent.histogram[bin] -= smaller.histogram[bin];
  parent.total -= smaller.total;
  if (left_is_smaller) std::swap(parent, smaller);
  return left_rows;
}

BoostedTree BoostFinder::Finish(double rate) {
  BoostedTree tree{.steps = std::move(steps_), .values = {0}};
  if (tree.steps.empty()) return tree;
  tree.values.resize(tree.steps.size() + 1);
  for (size_t leaf = 0; leaf < tree.values.size(); ++leaf) {
    const Sums& total = leaves_[leaf].total;
    tree.values[leaf] = -rate * total[kSlope] / (std::max(0.0F, total[kCurvature]) + ridge_);
  }
  return tree;
}

}  // namespace nsnt
