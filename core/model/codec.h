// A predictor's parts to and from their stored forms. Reading checks only what it needs in order to
// read; check.h does the rest.
#ifndef NSNT_CORE_MODEL_CODEC_H_
#define NSNT_CORE_MODEL_CODEC_H_

#include "absl/status/statusor.h"
#include "core/network/spec.h"
#include "core/objective/objective.h"
#include "core/tree/tree.h"
#include "nsnt/v1/model.pb.h"

namespace nsnt {

v1::StoredLink ToStored(Link link);
absl::StatusOr<Link> FromStored(v1::StoredLink stored);

v1::StoredTree ToStored(const Tree& tree);
absl::StatusOr<Tree> FromStored(const v1::StoredTree& stored);

// Weights and biases are kept as float32, in which the network computes.
v1::StoredNetwork ToStored(const NetworkSpec& spec);
absl::StatusOr<NetworkSpec> FromStored(const v1::StoredNetwork& stored);

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_CODEC_H_
