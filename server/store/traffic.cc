#include "server/store/traffic.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/model/predict.h"
#include "core/read/scan.h"

namespace nsnt::server {
namespace {

constexpr double kLeastBinRows = 30;
constexpr double kLeastRecentRows = 300;
// When the recent rows pass twice this, they are scaled down to it, so that older ones fade.
constexpr double kRecentRows = 2'500;

// Left to right, so that neighbours in the list are neighbours in the tree.
std::vector<int> LeavesInOrder(const Tree& tree) {
  std::vector<int> leaves;
  for (std::vector<NodeId> pending = {tree.Root()}; !pending.empty();) {
    const NodeId node = pending.back();
    pending.pop_back();
    if (IsLeaf(node)) {
      leaves.push_back(LeafIndex(node));
    } else {
      pending.push_back(tree.children[node].right);
      pending.push_back(tree.children[node].left);
    }
  }
  return leaves;
}

void CountOddValues(const Feature& feature, std::span<const double> cells, TrafficTotals& totals) {
  const double least = feature.IsCategorical() ? 0 : feature.min;
  const double greatest = feature.IsCategorical() ? HUGE_VAL : feature.max;
  int64_t& outside = feature.IsCategorical() ? totals.unseen_values : totals.out_of_range_values;
  const OddCells odd = CountOddCells(cells, least, greatest);
  totals.missing_values += static_cast<int64_t>(odd.missing);
  outside += static_cast<int64_t>(odd.outside);
  for (const double code : feature.special_codes) {
    if (code < least || code > greatest) outside -= std::ranges::count(cells, code);
  }
}

}  // namespace

Traffic::Traffic(const Model& model) : bin_of_leaf_(model.predictor.tree.LeafCount()) {
  const auto support = [&](int leaf) {
    return std::max(0.0, static_cast<double>(model.evidence[leaf].support()));
  };
  const std::vector<int> leaves = LeavesInOrder(model.predictor.tree);
  double rows = 0;
  for (const int leaf : leaves) rows += support(leaf);
  const double full = std::max(kLeastBinRows, rows / kMostFullBins);
  int pool = -1;
  for (const int leaf : leaves) {
    const bool alone = support(leaf) >= full;
    if (!alone && (pool < 0 || training_[pool] >= full)) pool = bin_count_++;
    const int bin = alone ? bin_count_++ : pool;
    bin_of_leaf_[leaf] = static_cast<uint8_t>(bin);
    training_[bin] += support(leaf);
  }
}

void Traffic::Record(const Schema& schema, const Batch& batch, std::span<const int> leaves) {
  TrafficTotals seen;
  for (int feature = 0; feature < schema.FeatureCount(); ++feature) {
    CountOddValues(schema.features[feature], batch.table.columns[feature], seen);
  }
  std::array<uint32_t, kMostFullBins + 1> bins = {};
  for (const int leaf : leaves) {
    if (leaf == kNoLeaf) {
      seen.missing_values -= schema.FeatureCount();  // A bad row is stored as all missing.
    } else {
      ++seen.rows;
      ++bins[bin_of_leaf_[leaf]];
    }
  }

  const std::lock_guard lock(mutex_);
  totals_.rows += seen.rows;
  totals_.missing_values += seen.missing_values;
  totals_.unseen_values += seen.unseen_values;
  totals_.out_of_range_values += seen.out_of_range_values;
  for (int bin = 0; bin < bin_count_; ++bin) recent_[bin] += bins[bin];
  recent_rows_ += static_cast<double>(seen.rows);
  if (recent_rows_ > 2 * kRecentRows) {
    for (double& count : recent_) count *= kRecentRows / recent_rows_;
    recent_rows_ = kRecentRows;
  }
}

TrafficTotals Traffic::Totals() const {
  const std::lock_guard lock(mutex_);
  return totals_;
}

std::optional<double> Traffic::Drift() const {
  const double training_rows = std::reduce(training_.begin(), training_.end());
  const std::lock_guard lock(mutex_);
  if (recent_rows_ < kLeastRecentRows || training_rows == 0) return std::nullopt;
  // Half a row more in each bin keeps the logarithm finite.
  const auto share = [&](double count, double rows) {
    return (count + 0.5) / (rows + 0.5 * bin_count_);
  };
  double index = 0;
  for (int bin = 0; bin < bin_count_; ++bin) {
    const double now = share(recent_[bin], recent_rows_);
    const double then = share(training_[bin], training_rows);
    index += (now - then) * std::log(now / then);
  }
  const double noise = (bin_count_ - 1) * (1 / recent_rows_ + 1 / training_rows);
  return std::max(0.0, index - noise);
}

}  // namespace nsnt::server
