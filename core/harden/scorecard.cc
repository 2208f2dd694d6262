#include "core/harden/scorecard.h"

#include <utility>
#include <vector>

#include "core/base/status_macros.h"
#include "core/harden/card_draft.h"
#include "core/harden/card_rules.h"

namespace nsnt {
namespace {

using hardening::CardDraft;
using hardening::TaughtRows;

// `tree` without the splits whose children are both leaves.
Tree WithoutLastSplits(const Tree& tree) {
  std::vector<bool> keep;
  keep.reserve(tree.children.size());
  for (const auto [left, right] : tree.children) keep.push_back(!IsLeaf(left) || !IsLeaf(right));
  return Subtree(tree, keep);
}

// Polishes the splits and refits the curves in turn, while that saves a rule's price.
void Settle(const TaughtRows& taught, std::span<const hardening::CuttableFeature> features,
            const CardOptions& options, const Job& job, CardDraft& draft) {
  for (int pass = 0; pass < options.recipe.most_passes && !job.Cancelled(); ++pass) {
    const double cost = draft.Cost();
    draft.SetTree(
        PolishSplits(draft.GetTree(), taught, features, draft.RuleLoss(), options.limits));
    draft.RefitCurves();
    if (cost - draft.Cost() < draft.RulePrice()) return;
  }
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
  std::vector<hardening::CuttableFeature> cuttable;
  for (const int feature : FreelySplitFeatures(taught, set.trends))
    cuttable.emplace_back(taught, feature);

  CardDraft draft(taught, set, options);
  NSNT_RETURN_IF_ERROR(draft.Anchor(set, options.anchor_rounds, job));
  for (int pass = 0; pass < recipe.most_passes; ++pass) {
    NSNT_RETURN_IF_ERROR(job.Check());
    draft.RefitCurves();
  }
  // A fresh tree can be worse than the last and yet lead to a better one, so those rounds go on
  // from wherever they are.
  CardDraft best = draft;
  const int rounds = recipe.fresh_rounds + recipe.regrowing_rounds;
  for (int round = 0; round < rounds; ++round) {
    job.Report("fitting the scorecard", (1.0 + round) / (1 + rounds));
    const bool afresh = round < recipe.fresh_rounds;
    if (!afresh) draft = best;
    NSNT_ASSIGN_OR_RETURN(Tree tree, GrowRules(afresh ? Tree() : WithoutLastSplits(draft.GetTree()),
                                               taught, draft, set.trends, options, job));
    // A tree that stops well short of its limit has found what there is.
    const bool roomy = round > 0 && 2 * tree.LeafCount() <= options.limits.max_leaves;
    draft.SetTree(std::move(tree));
    Settle(taught, cuttable, options, job, draft);
    const bool better = draft.Cost() < best.Cost();
    if (better) best = draft;
    if (roomy || (!afresh && !better)) break;
  }
  NSNT_RETURN_IF_ERROR(job.Check());
  return best.Finish();
}

}  // namespace nsnt
