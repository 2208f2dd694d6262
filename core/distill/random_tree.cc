#include "core/distill/random_tree.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/status_macros.h"
#include "core/tree/cart.h"
#include "core/tree/criterion.h"
#include "core/tree/router.h"

namespace nsnt {
namespace {

// A node's cuts are judged on this many of its rows at most. The rows are in random order.
constexpr size_t kSampleRows = 128;

template <typename Criterion>
class RandomFinder : public SplitFinder {
 public:
  RandomFinder(const Dataset& data, Criterion criterion, int tries, Random random)
      : data_(data),
        criterion_(std::move(criterion)),
        tries_(tries),
        random_(random),
        features_(data.schema.features.size()),
        total_(criterion_.Width()),
        left_(criterion_.Width()) {
    std::iota(features_.begin(), features_.end(), 0);
  }

  std::optional<SplitProposal> Find(RowSpan rows, size_t min_child_rows) override {
    RowSpan sample = rows.first(std::min(rows.size(), kSampleRows));
    if (!criterion_.Focus(sample)) {
      sample = rows;  // A rare class can be absent from the sample.
      if (!criterion_.Focus(sample)) return std::nullopt;
    }
    std::ranges::fill(total_, 0);
    for (size_t i = 0; i < sample.size(); ++i) criterion_.Add(i, total_.data());

    std::optional<SplitProposal> best;
    int tried = 0;
    for (size_t i = 0; i < features_.size() && tried < tries_; ++i) {
      std::swap(features_[i], features_[i + random_.Below(features_.size() - i)]);
      Split split = RandomCut(features_[i], sample);
      const double gain = Gain(split, sample, min_child_rows);
      if (gain < 0) continue;
      ++tried;
      if (!best || gain > best->gain) best = {std::move(split), gain};
    }
    if (best) best->gain *= static_cast<double>(rows.size()) / static_cast<double>(sample.size());
    return best;
  }

 private:
  Split RandomCut(int feature, RowSpan sample) {
    Split split{.feature = feature, .missing_right = random_.Below(2) == 0};
    const std::vector<double>& column = data_.table.columns[feature];
    if (const size_t count = data_.schema.features[feature].categories.size(); count > 0) {
      split.kind = Split::Kind::kCategory;
      split.right_categories.resize(count);
      for (size_t i = 0; i < count; ++i) split.right_categories[i] = random_.Below(2) == 0;
      // Two categories that are present are put on opposite sides.
      const double first = column[sample[random_.Below(sample.size())]];
      const auto other = std::ranges::find_if(
          sample, [&](RowIndex row) { return column[row] >= 0 && column[row] != first; });
      if (first >= 0 && other != sample.end()) {
        split.right_categories[static_cast<size_t>(column[*other])] =
            !split.right_categories[static_cast<size_t>(first)];
      }
      return split;
    }
    double low = std::numeric_limits<double>::max();
    double high = -low;
    for (const RowIndex row : sample) {  // In this order a missing cell changes neither.
      low = std::min(low, column[row]);
      high = std::max(high, column[row]);
    }
    split.threshold = std::lerp(high, low, random_.Uniform());
    return split;
  }

  double Gain(const Split& split, RowSpan sample, size_t min_child_rows) {
    // Listing the rows first avoids a branch that cannot be predicted.
    members_.resize(sample.size());
    const size_t count = WithRouter(split, data_.table, [&](auto goes_right) {
      size_t listed = 0;
      for (size_t i = 0; i < sample.size(); ++i) {
        members_[listed] = i;
        listed += static_cast<size_t>(!goes_right(sample[i]));
      }
      return listed;
    });
    if (std::min(count, sample.size() - count) < min_child_rows) return kNoGain;
    std::ranges::fill(left_, 0);
    for (size_t i = 0; i < count; ++i) criterion_.Add(members_[i], left_.data());
    return criterion_.Gain(left_.data(), total_.data());
  }

  const Dataset& data_;
  Criterion criterion_;
  int tries_;
  Random random_;
  std::vector<int> features_;
  std::vector<double> total_;
  std::vector<double> left_;
  std::vector<size_t> members_;
};

}  // namespace

absl::StatusOr<Tree> GrowRandomTree(const Dataset& data, RowSpan rows, const GrowthLimits& limits,
                                    int tries, Random random, const Job& job) {
  RowList shuffled(rows.begin(), rows.end());
  random.Shuffle(shuffled);
  NSNT_ASSIGN_OR_RETURN(Tree tree, WithCartCriterion(data, [&](auto criterion) {
                          RandomFinder finder(data, std::move(criterion), tries, random);
                          return Grow(data.table, shuffled, finder, limits, job);
                        }));
  return WithLeafMeans(std::move(tree), data, rows);
}

}  // namespace nsnt
