#ifndef NSNT_CORE_MODEL_IMPORT_H_
#define NSNT_CORE_MODEL_IMPORT_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/model/model.h"
#include "nsnt/v1/model.pb.h"

namespace nsnt {

// A CART model that sends every row to the same leaf as `outside`, which is untrusted: a fault in
// it is INVALID_ARGUMENT. A feature whose statistics are unknown gets an infinite range.
absl::StatusOr<std::shared_ptr<const Model>> ImportTree(const v1::OutsideTree& outside);

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_IMPORT_H_
