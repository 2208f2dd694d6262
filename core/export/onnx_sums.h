// Weighted sums in an ONNX graph. Every matrix holds doubles and has a row for each input row.
#ifndef NSNT_CORE_EXPORT_ONNX_SUMS_H_
#define NSNT_CORE_EXPORT_ONNX_SUMS_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/export/onnx_graph.h"
#include "core/network/spec.h"
#include "core/tree/tree.h"

namespace nsnt {

// A matrix of each term's Input, from a matrix of cells. A last column of zeros follows them, so
// that it is never empty.
OnnxGraph::Value TermInputs(OnnxGraph& graph, const OnnxGraph::Value& cells,
                            std::span<const Term> terms);

// A matrix with a column for each of `sums`: the bias, then each weighted column of `matrix`, added
// in that order. Given a vector of each row's `group`, the sums form groups of `width`, and a row
// gets those of its own group alone.
absl::StatusOr<OnnxGraph::Value> SumInOrder(OnnxGraph& graph, const OnnxGraph::Value& matrix,
                                            std::span<const Unit> sums,
                                            const OnnxGraph::Value& group = {}, int64_t width = 0);

// The same for the unclamped sums of `formulas` over a matrix of cells, to the last bit.
absl::StatusOr<OnnxGraph::Value> SumFormulas(OnnxGraph& graph, const OnnxGraph::Value& cells,
                                             std::span<const Formula> formulas,
                                             const OnnxGraph::Value& group = {}, int64_t width = 0);

// A matrix of the scores of `spec`.
absl::StatusOr<OnnxGraph::Value> NetworkScores(OnnxGraph& graph, const OnnxInputs& features,
                                               const NetworkSpec& spec);

}  // namespace nsnt

#endif  // NSNT_CORE_EXPORT_ONNX_SUMS_H_
