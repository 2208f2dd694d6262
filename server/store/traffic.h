#ifndef NSNT_SERVER_STORE_TRAFFIC_H_
#define NSNT_SERVER_STORE_TRAFFIC_H_

#include <array>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "core/data/batch.h"
#include "core/model/model.h"

namespace nsnt::server {

struct TrafficTotals {
  int64_t rows = 0;
  int64_t missing_values = 0;
  int64_t unseen_values = 0;
  int64_t out_of_range_values = 0;
};

// Counts the rows that one model answers, and measures their drift from training. Thread-safe.
class Traffic {
 public:
  explicit Traffic(const Model& model);

  // Counts the answered rows of `batch`. `leaves` has each row's leaf, or kNoLeaf.
  void Record(const Schema& schema, const Batch& batch, std::span<const int> leaves);

  TrafficTotals Totals() const;

  // The population stability index of recent rows against the training rows, over the rules, less
  // what sampling noise would give. Unset until there are enough rows, or without training counts.
  std::optional<double> Drift() const;

 private:
  // Rules with little support are pooled into bins, since their shares would be mostly noise.
  static constexpr int kMostFullBins = 50;
  using BinCounts = std::array<double, kMostFullBins + 1>;

  std::vector<uint8_t> bin_of_leaf_;
  int bin_count_ = 0;
  BinCounts training_ = {};

  mutable std::mutex mutex_;
  TrafficTotals totals_;
  BinCounts recent_ = {};
  double recent_rows_ = 0;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_STORE_TRAFFIC_H_
