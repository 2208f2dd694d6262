// The tensors of the Open Inference Protocol. Every error here is INVALID_ARGUMENT.
#ifndef NSNT_SERVER_INFERENCE_TENSOR_H_
#define NSNT_SERVER_INFERENCE_TENSOR_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "inference/inference.pb.h"
#include "nsnt/v1/data.pb.h"

namespace nsnt::server {

struct Tensor {
  std::string name;
  std::string datatype;
  std::vector<int64_t> shape;
  v1::Column cells;  // Row after row: texts for BYTES, otherwise numbers.

  bool IsText() const { return datatype == "BYTES"; }
  int CellCount() const { return cells.numbers_size() + cells.texts_size(); }

  // An error about this input.
  absl::Status Invalid(const std::string& problem) const;

  // The datatype is known, there are one or two dimensions, and the cells fill them.
  absl::Status Check() const;

  // Both take the cells of `datatype`.
  absl::Status ReadRaw(std::string_view bytes);
  absl::Status ReadTyped(const inference::InferTensorContents& contents);

  // For FP64 and BYTES.
  std::string Raw() const;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_INFERENCE_TENSOR_H_
