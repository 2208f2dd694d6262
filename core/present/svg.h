#ifndef NSNT_CORE_PRESENT_SVG_H_
#define NSNT_CORE_PRESENT_SVG_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/model/model.h"

namespace nsnt {

// A picture of the tree, and of a scorecard's curves. Each node and edge is a <g> of class "node"
// or "edge" whose data-rules attribute lists the ids of the rules that pass through it. A page's
// CSS can restyle them.
absl::StatusOr<std::string> ExportSvg(const Model& model);

namespace svg {

// The tree of ExportSvg without its formulas, cut into strips of one width, between which a printed
// page may end.
absl::StatusOr<std::vector<std::string>> TreePictures(const Model& model);

}  // namespace svg
}  // namespace nsnt

#endif  // NSNT_CORE_PRESENT_SVG_H_
