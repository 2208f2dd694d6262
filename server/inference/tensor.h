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

// From here up, one double stands for several integers, which may be different categories or ids.
inline constexpr double kLeastLongInteger = 0x1p53;

// Whether `text` is the digits, after any minus sign, of an integer of at least that size.
bool IsLongInteger(const std::string& text);

struct Tensor {
  std::string name;
  std::string datatype;
  std::vector<int64_t> shape;
  // Row after row. They are texts for BYTES and for integers of which any is long, else numbers.
  v1::Column cells;

  bool IsText() const { return datatype == "BYTES"; }
  int CellCount() const { return cells.numbers_size() + cells.texts_size(); }

  // An error about this input.
  absl::Status Invalid(const std::string& problem) const;

  // The datatype is known, there are one or two dimensions, and the cells fill them.
  absl::Status Check() const;

  // Both add a cell to a tensor that is not BYTES.
  void AddNumber(double number);
  void AddLongInteger(const std::string& digits);

  // Both take the cells of `datatype`.
  absl::Status ReadRaw(std::string_view bytes);
  absl::Status ReadTyped(const inference::InferTensorContents& contents);

  // For FP64 and BYTES.
  std::string Raw() const;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_INFERENCE_TENSOR_H_
