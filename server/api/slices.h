// Cutting a batch into runs of rows, and joining the answers up again.
#ifndef NSNT_SERVER_API_SLICES_H_
#define NSNT_SERVER_API_SLICES_H_

#include <cstddef>

#include "core/read/reader.h"
#include "nsnt/v1/service.pb.h"

namespace nsnt::server {

// Up to `count` rows of `batch` from index `first`, with their kept cells and notes.
Batch Slice(const Batch& batch, size_t first, size_t count);

// Adds the answers of `part` after those of `whole`.
void Append(v1::PredictResponse part, v1::PredictResponse& whole);
void Append(v1::ExplainResponse part, v1::ExplainResponse& whole);

}  // namespace nsnt::server

#endif  // NSNT_SERVER_API_SLICES_H_
