#include "core/harden/card_rules.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/status_macros.h"
#include "core/data/describe.h"
#include "core/harden/split.h"
#include "core/tree/prune.h"

namespace nsnt::hardening {
namespace {

// A column of more categories is split only between its curve's groups, as the best of all its
// subsets would be noise.
constexpr size_t kMostSplitCategories = 16;

bool IsSplitByGroups(const Feature& feature) {
  return feature.categories.size() > kMostSplitCategories;
}

// Makes the splits of `kept` first, and asks `finder` below them. Records each split's gain.
class RegrowingFinder : public SplitFinder {
 public:
  RegrowingFinder(const Tree& kept, SplitFinder& finder) : kept_(kept), finder_(finder) {}

  std::optional<SplitProposal> Find(RowSpan rows, size_t min_child_rows) override {
    constexpr double kKeptGain = 1e300;
    Node& node = nodes_.try_emplace(rows.data(), Node{kept_.Root()}).first->second;
    std::optional<SplitProposal> proposal =
        IsLeaf(node.in_kept) ? finder_.Find(rows, min_child_rows)
                             : SplitProposal{kept_.splits[node.in_kept], kKeptGain};
    if (proposal) node.gain = proposal->gain;
    return proposal;
  }

  size_t Divide(const Split& split, const Table& table, std::span<RowIndex> rows) override {
    const Node node = nodes_[rows.data()];
    gains_.push_back(node.gain);
    const size_t left_rows = PartitionRows(split, table, rows);
    const Children children =
        IsLeaf(node.in_kept) ? Children{node.in_kept, node.in_kept} : kept_.children[node.in_kept];
    nodes_[rows.data()] = {children.left};
    nodes_[rows.data() + left_rows] = {children.right};
    return left_rows;
  }

  // In the order of the grown tree's splits.
  const std::vector<double>& Gains() const { return gains_; }

 private:
  struct Node {
    NodeId in_kept = 0;  // A leaf also stands for what is grown below it.
    double gain = 0;
  };

  const Tree& kept_;
  SplitFinder& finder_;
  std::map<const RowIndex*, Node> nodes_;  // By where their rows begin.
  std::vector<double> gains_;
};

}  // namespace

std::vector<int> FreelySplitFeatures(const TaughtRows& taught, const Trends& trends) {
  std::vector<int> features = taught.features;
  std::erase_if(features, [&](int feature) {
    return trends[feature] != Trend::kFree || IsSplitByGroups(taught.schema.features[feature]);
  });
  return features;
}

absl::StatusOr<Tree> GrowRules(const Tree& kept, const TaughtRows& taught, const CardDraft& draft,
                               const Trends& trends, const CardOptions& options, const Job& job) {
  Schema schema = taught.schema;
  TaughtRows left{.schema = schema,
                  .objective = taught.objective,
                  .table = taught.table,
                  .sources = taught.sources,
                  .scores = draft.Residuals(),
                  .weights = draft.RowWeights(),
                  .features = FreelySplitFeatures(taught, trends)};
  std::map<int, int> feature_of_column;
  for (auto& [feature, values] : draft.CurveValues()) {
    const int column = schema.FeatureCount();
    if (IsSplitByGroups(schema.features[feature])) left.features.push_back(column);
    left.terms.push_back({.feature = column});
    feature_of_column[column] = feature;
    schema.features.push_back(Describe({}, values));
    left.table.columns.push_back(std::move(values));
  }

  const HardenOptions search{.limits = options.limits,
                             .max_terms = left.scores.width == 1 ? CardRecipe::kMostWeights : 0,
                             .search_rows = options.recipe.search_rows};
  FormulaSplitFinder finder(left, search, job);
  NSNT_RETURN_IF_ERROR(job.Check());  // A finder that was cancelled is incomplete.
  RegrowingFinder regrowing(kept, finder);
  NSNT_ASSIGN_OR_RETURN(
      Tree tree,
      Grow(left.table, AllRows(left.table.RowCount()), regrowing,
           {.max_leaves = options.limits.max_leaves, .max_depth = options.limits.max_depth}, job));
  tree = Prune(tree, PruningPrices(tree, regrowing.Gains()), draft.RulePrice());
  for (Split& split : tree.splits) {
    if (!feature_of_column.contains(split.feature)) continue;
    const int feature = feature_of_column[split.feature];
    const Curve& curve = draft.FirstCurve(feature);
    Split by_group{.kind = Split::Kind::kCategory,
                   .feature = feature,
                   .missing_right = curve.missing_points >= split.threshold,
                   .unseen_right = curve.unseen_points >= split.threshold};
    for (const double points : curve.category_points)
      by_group.right_categories.push_back(points >= split.threshold);
    split = std::move(by_group);
  }
  return tree;
}

}  // namespace nsnt::hardening
