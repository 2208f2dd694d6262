#ifndef NSNT_CORE_TREE_TREE_H_
#define NSNT_CORE_TREE_TREE_H_

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <vector>

#include "core/data/schema.h"

namespace nsnt {

// One product in an oblique split or a leaf's formula.
struct Term {
  enum class Kind : uint8_t {
    kValue,     // The feature's value, or `fill` where it is missing or one of `codes`.
    kCategory,  // 1 where the feature is `category`, else 0 (missing and unseen too).
    kMissing,   // 1 where the feature is missing, else 0.
    kCode,      // 1 where the feature is the one entry of `codes`, else 0.
  };

  Kind kind = Kind::kValue;
  int feature = 0;
  int category = 0;
  double fill = 0;
  double coefficient = 0;
  // In a formula, the mean of Input over the leaf's training rows. Only contributions use it.
  double mean = 0;
  std::vector<double> codes;  // Special codes of the feature, ascending.

  // What the coefficient multiplies, given the feature's cell.
  double Input(double cell) const {
    switch (kind) {
      case Kind::kValue:
        return IsMissing(cell) || IsAmong(cell, codes) ? fill : cell;
      case Kind::kCategory:
        return cell == category ? 1 : 0;
      case Kind::kMissing:
        return IsMissing(cell) ? 1 : 0;
      case Kind::kCode:
        return cell == codes.front() ? 1 : 0;
    }
    std::abort();
  }

  // Whether Input is only ever 0 or 1.
  bool IsIndicator() const {
    switch (kind) {
      case Kind::kValue:
        return false;
      case Kind::kCategory:
      case Kind::kMissing:
      case Kind::kCode:
        return true;
    }
    std::abort();
  }
};

// `start` plus each term, left to right as printed, without fused multiply-add.
template <typename AnyRow>
double SumTerms(double start, const std::vector<Term>& terms, const AnyRow& row) {
  for (const Term& term : terms) start += term.coefficient * term.Input(row[term.feature]);
  return start;
}

// A yes-or-no question about a row. Yes goes right.
struct Split {
  enum class Kind : uint8_t {
    kAxis,      // feature >= threshold, but the opposite for `codes`
    kCategory,  // feature is one of right_categories
    kMissing,   // feature is missing
    kOblique,   // the sum of terms >= threshold
    kCode,      // feature is one of `codes`
  };

  Kind kind = Kind::kAxis;
  int feature = 0;  // Not for kOblique.
  double threshold = 0;
  bool missing_right = false;          // For kAxis and kCategory.
  bool unseen_right = false;           // For kCategory.
  std::vector<bool> right_categories;  // For kCategory: an entry for each category of the feature.
  std::vector<Term> terms;             // For kOblique.
  std::vector<double> codes;           // For kAxis and kCode: special codes, ascending.

  template <typename AnyRow>
  bool GoesRight(const AnyRow& row) const {
    if (kind == Kind::kOblique) return SumTerms(0, terms, row) >= threshold;
    const double cell = row[feature];
    if (kind == Kind::kCode) return IsAmong(cell, codes);
    if (IsMissing(cell)) return kind == Kind::kMissing || missing_right;
    if (kind == Kind::kAxis) return (cell >= threshold) != IsAmong(cell, codes);
    if (kind == Kind::kMissing) return false;
    return cell == kUnseenCategory ? unseen_right : right_categories[static_cast<size_t>(cell)];
  }
};

// One score of a leaf. Without terms it is the constant `intercept`.
struct Formula {
  double intercept = 0;
  std::vector<Term> terms;
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();

  template <typename AnyRow>
  double Evaluate(const AnyRow& row) const {
    return Bounded(SumTerms(intercept, terms, row));
  }

  // In this order a sum that overflowed to NaN still ends inside the bounds.
  double Bounded(double sum) const { return std::min(upper, std::max(lower, sum)); }
};

// A formula for each of the model's scores; its Objective says what they mean.
struct Leaf {
  std::vector<Formula> scores;
};

// Names a split by its index, or a leaf by the complement of its index.
using NodeId = int32_t;
inline bool IsLeaf(NodeId node) { return node < 0; }
inline NodeId LeafNode(int leaf) { return ~leaf; }
inline int LeafIndex(NodeId node) { return ~node; }

struct Children {
  NodeId left = 0;
  NodeId right = 0;
};

// One turn on the way to a leaf.
struct PathStep {
  int split = 0;
  bool right = false;
};
using Path = std::vector<PathStep>;

// A binary tree as flat arrays: k leaves and k - 1 splits. Split 0 is the root, and a split comes
// after its parent. A new tree is a single leaf.
struct Tree {
  std::vector<Split> splits;
  std::vector<Children> children;  // Of each split.
  std::vector<Leaf> leaves = {Leaf{}};

  int LeafCount() const { return static_cast<int>(leaves.size()); }
  int SplitCount() const { return static_cast<int>(splits.size()); }
  NodeId Root() const { return splits.empty() ? LeafNode(0) : 0; }

  // The index of the leaf that `row` reaches. For many rows, see router.h.
  template <typename AnyRow>
  int FindLeaf(const AnyRow& row) const {
    return FindLeaf(row, Root());
  }

  // The same for a row that enters the tree at `node`.
  template <typename AnyRow>
  int FindLeaf(const AnyRow& row, NodeId node) const {
    while (!IsLeaf(node)) {
      node = splits[node].GoesRight(row) ? children[node].right : children[node].left;
    }
    return LeafIndex(node);
  }

  // Puts `split` in the place of `leaf`, which becomes its left child. Returns the index of the new
  // right leaf, which starts as a copy of the left.
  int SplitLeaf(int leaf, Split split);

  // The path from the root to each leaf.
  std::vector<Path> Paths() const;

  // Splits on the longest path.
  int Depth() const;
};

// The part of `tree` made of the splits marked in `keep` that are reached through such splits
// alone, with its leaves numbered from left to right. A leaf that stands for a removed subtree is
// empty.
Tree Subtree(const Tree& tree, const std::vector<bool>& keep);

// The Subtree of the first `leaf_count` - 1 splits: a best-first tree as it was at that size.
Tree FirstLeaves(const Tree& tree, int leaf_count);

}  // namespace nsnt

#endif  // NSNT_CORE_TREE_TREE_H_
