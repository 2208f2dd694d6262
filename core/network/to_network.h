#ifndef NSNT_CORE_NETWORK_TO_NETWORK_H_
#define NSNT_CORE_NETWORK_TO_NETWORK_H_

#include "core/network/encoding.h"
#include "core/network/spec.h"
#include "core/tree/tree.h"

namespace nsnt {

// Rewrites `tree` as a network with two hidden layers of step units: a unit for each split, then a
// unit for each leaf, which reads only the splits on its path and gives 2 for a row that reaches it
// and 0 otherwise. Each leaf counts as its intercepts.
//
// Under PlainEncoding the result equals the tree on every row, provided that only features with
// gaps in the schema are missing.
NetworkSpec ToNetwork(const Tree& tree, const Encoding& encoding);

// The three layers that ToNetwork puts after the encoding's own.
inline Layer& SplitLayer(NetworkSpec& spec) { return spec.layers.end()[-3]; }
inline Layer& LeafLayer(NetworkSpec& spec) { return spec.layers.end()[-2]; }
inline Layer& OutputLayer(NetworkSpec& spec) { return spec.layers.back(); }

// The paper's b1 and b2.
struct Contrast {
  double split = 1;
  double leaf = 1;
};

// Replaces the steps of a network from ToNetwork by tanh(b1 u) and tanh(b2 u), so that it can
// learn.
NetworkSpec Smooth(NetworkSpec spec, Contrast contrast);

}  // namespace nsnt

#endif  // NSNT_CORE_NETWORK_TO_NETWORK_H_
