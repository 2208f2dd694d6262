#include "core/tree/tree.h"

#include <utility>

namespace nsnt {

int Tree::SplitLeaf(int leaf, Split split) {
  // Growth mostly splits a recent leaf, so its parent is found soonest from the back.
  for (auto parent = children.rbegin(); parent != children.rend(); ++parent) {
    NodeId& child = parent->left == LeafNode(leaf) ? parent->left : parent->right;
    if (child == LeafNode(leaf)) {
      child = SplitCount();
      break;
    }
  }
  const int right = LeafCount();
  splits.push_back(std::move(split));
  children.push_back({.left = LeafNode(leaf), .right = LeafNode(right)});
  leaves.push_back(leaves[leaf]);
  return right;
}

std::vector<Path> Tree::Paths() const {
  std::vector<Path> to_split(splits.size());
  std::vector<Path> to_leaf(leaves.size());
  for (int split = 0; split < SplitCount(); ++split) {
    for (const bool right : {false, true}) {
      const NodeId child = right ? children[split].right : children[split].left;
      Path& path = IsLeaf(child) ? to_leaf[LeafIndex(child)] : to_split[child];
      path = to_split[split];
      path.push_back({.split = split, .right = right});
    }
  }
  return to_leaf;
}

int Tree::Depth() const {
  std::vector<int> depths(splits.size(), 1);
  for (int split = 0; split < SplitCount(); ++split) {
    for (const NodeId child : {children[split].left, children[split].right}) {
      if (!IsLeaf(child)) depths[child] = depths[split] + 1;
    }
  }
  return depths.empty() ? 0 : std::ranges::max(depths);
}

Tree Subtree(const Tree& tree, const std::vector<bool>& keep) {
  constexpr NodeId kRemoved = -1;
  Tree result{.leaves = {}};
  std::vector<NodeId> new_ids(tree.splits.size(), kRemoved);
  std::vector<bool> reached(tree.splits.size());
  for (int split = 0; split < tree.SplitCount(); ++split) {
    if (!keep[split] || (split != 0 && !reached[split])) continue;
    new_ids[split] = result.SplitCount();
    result.splits.push_back(tree.splits[split]);
    for (const NodeId child : {tree.children[split].left, tree.children[split].right}) {
      if (!IsLeaf(child)) reached[child] = true;
    }
  }
  result.children.resize(result.splits.size());

  // Each entry is an old node and the place for its new id.
  NodeId root = 0;
  std::vector<std::pair<NodeId, NodeId*>> pending = {{tree.Root(), &root}};
  while (!pending.empty()) {
    const auto [node, place] = pending.back();
    pending.pop_back();
    if (IsLeaf(node) || new_ids[node] == kRemoved) {
      *place = LeafNode(result.LeafCount());
      result.leaves.push_back(IsLeaf(node) ? tree.leaves[LeafIndex(node)] : Leaf{});
      continue;
    }
    *place = new_ids[node];
    pending.emplace_back(tree.children[node].right, &result.children[new_ids[node]].right);
    pending.emplace_back(tree.children[node].left, &result.children[new_ids[node]].left);
  }
  return result;
}

Tree FirstLeaves(const Tree& tree, int leaf_count) {
  std::vector<bool> keep(tree.splits.size());
  std::fill_n(keep.begin(), std::min(leaf_count - 1, tree.SplitCount()), true);
  return Subtree(tree, keep);
}

}  // namespace nsnt
