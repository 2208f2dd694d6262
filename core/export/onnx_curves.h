#ifndef NSNT_CORE_EXPORT_ONNX_CURVES_H_
#define NSNT_CORE_EXPORT_ONNX_CURVES_H_

#include "absl/status/statusor.h"
#include "core/curve/scorecard.h"
#include "core/export/onnx_graph.h"

namespace nsnt {

// Scorecard::AddCurves in an ONNX graph. `rules` is a vector of each row's leaf, and `scores` the
// matrix of its points.
absl::StatusOr<OnnxGraph::Value> AddCurves(OnnxGraph& graph, const OnnxInputs& inputs,
                                           const OnnxGraph::Value& rules, const Scorecard& card,
                                           OnnxGraph::Value scores);

}  // namespace nsnt

#endif  // NSNT_CORE_EXPORT_ONNX_CURVES_H_
