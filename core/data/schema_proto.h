#ifndef NSNT_CORE_DATA_SCHEMA_PROTO_H_
#define NSNT_CORE_DATA_SCHEMA_PROTO_H_

#include "absl/status/statusor.h"
#include "core/data/schema.h"
#include "nsnt/v1/data.pb.h"

namespace nsnt {

v1::Schema ToProto(const Schema& schema);

// Checks `message`, which may come from anyone: a fault is INVALID_ARGUMENT. Categories and classes
// must be distinct, and keep the order given.
absl::StatusOr<Schema> FromProto(const v1::Schema& message);

// The Schema::loss_power of `loss`.
double LossPower(v1::Loss loss, double tweedie_power);

}  // namespace nsnt

#endif  // NSNT_CORE_DATA_SCHEMA_PROTO_H_
