#ifndef NSNT_CORE_NETWORK_WALKS_H_
#define NSNT_CORE_NETWORK_WALKS_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "core/network/network.h"

namespace nsnt {

// From a row to each of some reference rows and back, switching one feature at a time. Both ways
// take the features in the same order, and leave out those that would change nothing.
struct Walks {
  std::vector<int> features;  // Of each step, reference after reference.
  std::vector<size_t> ends;   // Where each reference's steps end.
  // Two rows for each step but a reference's last: after it on the way there, and on the way back.
  ScoreMatrix scores;
};

struct WalkForm;

// Scores walks without reading their features again: each feature's part of each unit's sum is
// found once, and a step only swaps one part. Immutable and thread-safe.
class Walker {
 public:
  static constexpr size_t kMostReferences = 16;

  // `orders` has an order of the features for each of `references`. `network` must outlive the
  // walker.
  Walker(const Network& network, const Table& references, const std::vector<RowList>& orders);
  ~Walker();

  // Overwrites `walks`. The scores differ from Network::Scores by the rounding of float32.
  void Walk(const Table& table, RowIndex row, Walks& walks) const;

 private:
  const Network& network_;
  std::unique_ptr<WalkForm> form_;
};

}  // namespace nsnt

#endif  // NSNT_CORE_NETWORK_WALKS_H_
