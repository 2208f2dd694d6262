#ifndef NSNT_CORE_PRESENT_SVG_H_
#define NSNT_CORE_PRESENT_SVG_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/model/model.h"

namespace nsnt::svg {

// The tree of ExportSvg without its formulas, cut into strips of one width, between which a printed
// page may end.
absl::StatusOr<std::vector<std::string>> TreePictures(const Model& model);

}  // namespace nsnt::svg

#endif  // NSNT_CORE_PRESENT_SVG_H_
