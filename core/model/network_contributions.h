#ifndef NSNT_CORE_MODEL_NETWORK_CONTRIBUTIONS_H_
#define NSNT_CORE_MODEL_NETWORK_CONTRIBUTIONS_H_

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "core/model/contributions.h"
#include "core/network/network.h"

namespace nsnt {

// The rows that a network's row is compared with. A model keeps no training rows, so each is a
// typical row moved just far enough to meet a rule, and rules are taken in proportion to support.
std::vector<Cells> ReferenceRows(const Model& model, std::span<const Path> paths);
size_t ReferenceRowCount(const Schema& schema);

// `network` is that of `model`.
std::unique_ptr<const Attributor> MakeNetworkAttributor(const Model& model, const Network& network,
                                                        std::span<const Path> paths);

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_NETWORK_CONTRIBUTIONS_H_
