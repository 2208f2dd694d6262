#ifndef NSNT_CORE_EXPORT_ONNX_GRAPH_H_
#define NSNT_CORE_EXPORT_ONNX_GRAPH_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/types/span.h"

namespace nsnt {

// Builds an ONNX model one operator at a time, for a batch of any number of rows.
class OnnxGraph {
 public:
  using Value = std::string;  // A tensor's name.
  using Shape = std::vector<int64_t>;
  using Doubles = std::vector<double>;
  using Integers = std::vector<int64_t>;
  using Texts = std::vector<std::string>;
  using Floats = std::vector<float>;
  using Attribute = std::pair<const char*, std::variant<int64_t, Integers, Floats, Doubles, Texts>>;

  // Numbered as in ONNX, so that a Cast can name one.
  enum Type : int64_t { kInteger = 7, kText = 8, kBool = 9, kDouble = 11 };

  // No other tensor will be given one of the `reserved` names.
  explicit OnnxGraph(const Texts& reserved);
  ~OnnxGraph();

  // An input with one entry a row.
  Value Input(const std::string& name, Type type);

  // An output with one entry a row, or with `width` of them.
  void Output(const std::string& name, const Value& value, Type type, int64_t width = 0);

  // Constants. Without a shape, a vector.
  Value Constant(const Doubles& values, const Shape& shape = {});
  Value Constant(const Integers& values, const Shape& shape = {});
  Value Constant(const Texts& values);

  // The single result of an operator of the default domain, or of ai.onnx.ml.
  Value Op(const char* type, const std::vector<Value>& inputs,
           absl::Span<const Attribute> attributes = {});
  Value MlOp(const char* type, const Value& input, absl::Span<const Attribute> attributes);

  // Adds an entry to the model's metadata.
  void Note(const char* key, const std::string& value);

  // About how large the constants and operators so far will be.
  size_t ApproximateBytes() const;

  std::string Serialize() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// A model's features as tensors of a graph.
struct OnnxInputs {
  OnnxGraph::Value cells;  // A matrix, as in a Table.
  // For each categorical feature, a column of its category's index. The two indexes after the last
  // category stand for a missing value and an unseen category.
  std::vector<OnnxGraph::Value> codes;
};

}  // namespace nsnt

#endif  // NSNT_CORE_EXPORT_ONNX_GRAPH_H_
