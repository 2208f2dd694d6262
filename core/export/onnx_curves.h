#ifndef NSNT_CORE_EXPORT_ONNX_CURVES_H_
#define NSNT_CORE_EXPORT_ONNX_CURVES_H_

#include "absl/status/statusor.h"
#include "core/export/onnx_graph.h"
#include "core/model/predictor.h"

namespace nsnt {

// Adds a card's curves, in whole points where it has a scale. `rules` is a vector of each row's
// leaf, and `scores` the matrix of its points.
absl::StatusOr<OnnxGraph::Value> AddCurves(OnnxGraph& graph, const OnnxInputs& inputs,
                                           const OnnxGraph::Value& rules,
                                           const Predictor& predictor, OnnxGraph::Value scores);

}  // namespace nsnt

#endif  // NSNT_CORE_EXPORT_ONNX_CURVES_H_
