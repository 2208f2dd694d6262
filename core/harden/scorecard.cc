#include "core/harden/scorecard.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/status_macros.h"
#include "core/data/describe.h"
#include "core/harden/card_draft.h"
#include "core/harden/split.h"
#include "core/tree/prune.h"

namespace nsnt {
namespace {

using hardening::CardDraft;
using hardening::TaughtRows;

// A column of more categories is split only between its curve's groups, as the best of all its
// subsets would be noise.
constexpr size_t kMostSplitCategories = 16;

bool IsSplitByGroups(const Feature& feature) {
  return feature.categories.size() > kMostSplitCategories;
}

// A split on a feature with a trend could reverse it.
std::vector<int> FreelySplitFeatures(const TaughtRows& taught, const Trends& trends) {
  std::vector<int> features = taught.features;
  std::erase_if(features, [&](int feature) {
    return trends[feature] != Trend::kFree || IsSplitByGroups(taught.schema.features[feature]);
  });
  return features;
}

// Keeps the gain of each split that is made, in the order of the tree's splits.
class GainRecorder : public SplitFinder {
 public:
  explicit GainRecorder(SplitFinder& finder) : finder_(finder) {}

  std::optional<SplitProposal> Find(RowSpan rows, size_t min_child_rows) override {
    std::optional<SplitProposal> proposal = finder_.Find(rows, min_child_rows);
    if (proposal) proposed_[rows.data()] = proposal->gain;
    return proposal;
  }

  size_t Divide(const Split& split, const Table& table, std::span<RowIndex> rows) override {
    gains_.push_back(proposed_[rows.data()]);
    return finder_.Divide(split, table, rows);
  }

  const std::vector<double>& Gains() const { return gains_; }

 private:
  SplitFinder& finder_;
  std::map<const RowIndex*, double> proposed_;
  std::vector<double> gains_;
};

// Grows the tree as an exact tree's is grown: on what the curves leave, with the curves' values as
// the only terms. A term's coefficient is then a change of that curve's weight.
absl::StatusOr<Tree> GrowRules(const TaughtRows& taught, const CardDraft& draft,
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
  hardening::FormulaSplitFinder finder(left, search, job);
  NSNT_RETURN_IF_ERROR(job.Check());  // A finder that was cancelled is incomplete.
  GainRecorder recorder(finder);
  NSNT_ASSIGN_OR_RETURN(
      Tree tree,
      Grow(left.table, AllRows(left.table.RowCount()), recorder,
           {.max_leaves = options.limits.max_leaves, .max_depth = options.limits.max_depth}, job));
  tree = Prune(tree, PruningPrices(tree, recorder.Gains()),
               options.recipe.rule_price * draft.PartPrice());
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

}  // namespace

absl::StatusOr<FittedCard> HardenToCard(const TrainingSet& set, const Teacher& teacher,
                                        const CardOptions& options, const Job& job) {
  const CardRecipe& recipe = options.recipe;
  job.Report("labelling extra rows", 0);
  const Random random(options.seed);
  const RowList real = SampleRows(set.data, set.rows, recipe.most_real_rows, random.Fork(0));
  NSNT_ASSIGN_OR_RETURN(
      const TaughtRows taught,
      hardening::TeachRows(set.On(real), teacher, recipe.extra, random.Fork(1), job));
  CardDraft draft(taught, set, options);
  for (const double rate : {0.2, 0.3, 0.5, 0.7, 1.0, 1.0}) {
    NSNT_RETURN_IF_ERROR(job.Check());
    draft.RefitCurves(rate);
  }
  std::vector<hardening::CuttableFeature> cuttable;
  for (const int feature : FreelySplitFeatures(taught, set.trends))
    cuttable.emplace_back(taught, feature);
  FittedCard best = draft.Finish();
  double best_cost = draft.Cost();
  for (int round = 0; round < recipe.rounds; ++round) {
    job.Report("fitting the scorecard", (1.0 + round) / (1 + recipe.rounds));
    NSNT_ASSIGN_OR_RETURN(Tree tree, GrowRules(taught, draft, set.trends, options, job));
    if (tree.LeafCount() == 1) break;
    draft.SetTree(std::move(tree));
    double cost = HUGE_VAL;
    for (int pass = 0;
         pass < recipe.most_passes && draft.Cost() < cost - recipe.rule_price * draft.PartPrice();
         ++pass) {
      NSNT_RETURN_IF_ERROR(job.Check());
      cost = draft.Cost();
      draft.SetTree(
          PolishSplits(draft.GetTree(), taught, cuttable, draft.RuleLoss(), options.limits));
      draft.RefitCurves(1);
    }
    if (draft.Cost() >= best_cost) break;
    best = draft.Finish();
    best_cost = draft.Cost();
  }
  NSNT_RETURN_IF_ERROR(job.Check());
  return best;
}

}  // namespace nsnt
