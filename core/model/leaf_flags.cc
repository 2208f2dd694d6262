#include "core/model/leaf_flags.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace nsnt {
namespace {

constexpr int64_t kFewestRows = 20;
constexpr int64_t kFewestArmRows = 10;
constexpr int64_t kEndCutPercent = 5;

bool IsThin(const v1::LeafEvidence& evidence) {
  if (!evidence.has_effect()) return evidence.support() < kFewestRows;
  const v1::TreatmentEffect& effect = evidence.effect();
  return std::min(effect.treated_rows(), effect.control_rows()) < kFewestArmRows;
}

// Whether each leaf lies on the small side of a threshold that is near an end of its rows.
std::vector<bool> FindEndCuts(const Tree& tree, std::span<const int64_t> leaf_rows) {
  std::vector<int64_t> split_rows(tree.splits.size());
  const auto rows = [&](NodeId node) {
    return IsLeaf(node) ? leaf_rows[LeafIndex(node)] : split_rows[node];
  };
  for (int split = tree.SplitCount() - 1; split >= 0; --split) {
    split_rows[split] = rows(tree.children[split].left) + rows(tree.children[split].right);
  }
  std::vector<bool> cut_splits(tree.splits.size());
  std::vector<bool> cut_leaves(tree.leaves.size());
  for (int split = 0; split < tree.SplitCount(); ++split) {
    const Split::Kind kind = tree.splits[split].kind;
    const bool ordered = kind == Split::Kind::kAxis || kind == Split::Kind::kOblique;
    for (const NodeId child : {tree.children[split].left, tree.children[split].right}) {
      const bool cut =
          cut_splits[split] || (ordered && rows(child) * 100 < split_rows[split] * kEndCutPercent);
      (IsLeaf(child) ? cut_leaves[LeafIndex(child)] : cut_splits[child]) = cut;
    }
  }
  return cut_leaves;
}

void Warn(const std::string& fault, std::vector<std::string> ids, Model& model) {
  constexpr size_t kListed = 5;
  if (ids.empty()) return;
  const size_t count = ids.size();
  ids.resize(std::min(count, kListed));
  model.report.add_warnings(absl::StrCat(fault, ": ", count, " of ", model.evidence.size(), " (",
                                         absl::StrJoin(ids, ", "),
                                         count > kListed ? " and others)" : ")"));
}

}  // namespace

void FlagDoubtfulLeaves(std::span<const int64_t> leaf_rows, Model& model) {
  const std::vector<bool> end_cuts = FindEndCuts(model.predictor.tree, leaf_rows);
  std::vector<std::string> thin_ids;
  std::vector<std::string> cut_ids;
  for (int leaf = 0; leaf < model.predictor.tree.LeafCount(); ++leaf) {
    v1::LeafEvidence& evidence = model.evidence[leaf];
    evidence.set_thin(IsThin(evidence));
    evidence.set_end_cut(end_cuts[leaf]);
    if (evidence.thin()) thin_ids.push_back(RuleId(leaf));
    if (evidence.end_cut()) cut_ids.push_back(RuleId(leaf));
  }
  Warn(model.schema.treatment.empty()
           ? absl::StrCat("thin rules, with fewer than ", kFewestRows, " rows")
           : absl::StrCat("thin rules, with fewer than ", kFewestArmRows, " rows of an arm"),
       thin_ids, model);
  Warn(absl::StrCat("rules from an end cut, which kept under ", kEndCutPercent,
                    "% of the rows that it split"),
       cut_ids, model);
}

}  // namespace nsnt
