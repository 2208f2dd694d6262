// A predictor's parts to and from their stored forms. Reading checks only what it needs in order to
// read; check.h does the rest.
#ifndef NSNT_CORE_MODEL_CODEC_H_
#define NSNT_CORE_MODEL_CODEC_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/curve/scorecard.h"
#include "core/network/spec.h"
#include "core/objective/objective.h"
#include "core/tree/tree.h"
#include "nsnt/v1/model.pb.h"

namespace nsnt {

v1::StoredLink ToStored(Link link);
absl::StatusOr<Link> FromStored(v1::StoredLink stored);

// How a category split is stored.
enum class CategoryForm : uint8_t {
  kFlags,  // A flag for each of the feature's categories, as in format version 1.
  kLists,  // The categories that go the other way from an unseen one.
};

v1::StoredTree ToStored(const Tree& tree, CategoryForm form);
absl::StatusOr<Tree> FromStored(const v1::StoredTree& stored, const Schema& schema,
                                CategoryForm form);

v1::StoredScorecard ToStored(const Scorecard& card);
absl::StatusOr<Scorecard> FromStored(const v1::StoredScorecard& stored);

// Weights and biases are kept as float32, in which the network computes.
v1::StoredNetwork ToStored(const NetworkSpec& spec);
absl::StatusOr<NetworkSpec> FromStored(const v1::StoredNetwork& stored);

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_CODEC_H_
