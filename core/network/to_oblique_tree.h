#ifndef NSNT_CORE_NETWORK_TO_OBLIQUE_TREE_H_
#define NSNT_CORE_NETWORK_TO_OBLIQUE_TREE_H_

#include "absl/status/statusor.h"
#include "core/network/spec.h"
#include "core/tree/tree.h"

namespace nsnt {

// A network that would need a larger tree than this is refused.
inline constexpr int kMostConvertedLeaves = 1 << 16;
inline constexpr int kMostConvertedTerms = 1 << 22;

// Rewrites a network of step units as an oblique tree with the same outputs. Each unit that reads
// an input becomes a level of splits, since below a path the earlier units are constants; so m such
// units give at most 2^m leaves. An output that reads inputs becomes a formula.
//
// Scales are folded into the coefficients, so with them a row within rounding of a unit's boundary
// can fall on its other side. INVALID_ARGUMENT for a hidden layer of other units or a ramp input;
// RESOURCE_EXHAUSTED past the size limits.
absl::StatusOr<Tree> ToObliqueTree(const NetworkSpec& spec);

}  // namespace nsnt

#endif  // NSNT_CORE_NETWORK_TO_OBLIQUE_TREE_H_
