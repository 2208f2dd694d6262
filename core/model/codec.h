// A predictor's parts to and from their stored forms. Reading checks only what it needs in order to
// read; check.h does the rest.
#ifndef NSNT_CORE_MODEL_CODEC_H_
#define NSNT_CORE_MODEL_CODEC_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/model/shape.h"
#include "core/objective/objective.h"
#include "core/tree/tree.h"
#include "nsnt/v1/model.pb.h"

namespace nsnt {

v1::StoredLink ToStored(Link link);
absl::StatusOr<Link> FromStored(v1::StoredLink stored);

v1::StoredTree ToStored(const Tree& tree);
absl::StatusOr<Tree> FromStored(const v1::StoredTree& stored, const Schema& schema);

// A tree of format version 1, which has a flag for each category at a split, as it is stored now.
absl::StatusOr<v1::StoredTree> UpgradeVersion1(v1::StoredTree stored, const Schema& schema);

// A network's weights and biases are kept as float32, in which it computes.
void StoreShape(const Shape& shape, v1::ModelContent& content);
absl::StatusOr<std::shared_ptr<const Shape>> ReadShape(const v1::ModelContent& content,
                                                       const Schema& schema);

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_CODEC_H_
