#include "core/card/fit_card.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "core/base/status_macros.h"
#include "core/card/finish.h"
#include "core/card/grow_rules.h"
#include "core/card/joint.h"
#include "core/card/settle.h"
#include "core/tree/router.h"
#include "core/tree/summary.h"

namespace nsnt {
namespace card_fit {
namespace {

CardRows PrepareRows(const TrainingSet& set, RowSpan sample, Scale scale,
                     const CardOptions& options, const Job& job) {
  CardRows rows{set.data.Select(sample), set.objective, options.recipe};
  for (double& target : rows.data.target) target = (target - scale.center) / scale.scale;
  std::vector<double>& weights = rows.data.weights;
  const double mean = std::reduce(weights.begin(), weights.end()) / std::ssize(weights);
  for (double& weight : weights) weight /= mean;
  rows.columns.resize(options.plans.size());
  job.ParallelFor(rows.columns.size(), [&](size_t feature) {
    if (job.Cancelled()) return;
    rows.columns[feature] =
        Column(rows.data, static_cast<int>(feature), options.plans[feature], options.recipe);
  });
  return rows;
}

// Holds the best draft so far.
class CardSearch {
 public:
  CardSearch(CardRows rows, const CardOptions& options, const Job& job)
      : rows_(std::move(rows)),
        real_target_(rows_.data.target),
        options_(options),
        recipe_(options.recipe),
        job_(job),
        best_(rows_) {}
  CardSearch(const CardSearch&) = delete;

  void FitCurves() {
    Settle(recipe_.most_passes, job_, best_);
    if (CapLargeErrors()) Settle(recipe_.most_passes, job_, best_);
    if (std::cmp_less(options_.max_columns, rows_.columns.size()) &&
        options_.max_columns < CardRecipe::kMostColumns) {
      KeepBestColumns(options_.max_columns, job_, best_);
      Settle(recipe_.most_passes, job_, best_);
    }
  }

  absl::Status FitRules() {
    // The curves adapt to each tree, and can then show a better one, even after a worse.
    Draft draft = best_;
    for (int round = 0; round < recipe_.fresh_rounds && HasTime(); ++round) {
      job_.Report("fitting rules", 0.2 + 0.3 * round / recipe_.fresh_rounds);
      NSNT_ASSIGN_OR_RETURN(
          draft, Regrown(draft, std::vector<bool>(draft.tree.splits.size()),
                         round == 0 ? (recipe_.entry_share - 1) * recipe_.rule_price : 0));
      const bool better = Offer(draft);
      if (draft.tree.splits.empty() || (round > 0 && !better)) break;
      CapLargeErrors();
    }
    // Then parts of the best tree are grown again: its last splits, or all below one split.
    for (int round = 0, misses = 0; round < recipe_.partial_rounds && HasTime(); ++round) {
      if (misses >= std::min(recipe_.patience, best_.tree.SplitCount())) break;
      job_.Report("fitting rules", 0.5 + 0.4 * round / recipe_.partial_rounds);
      std::vector<bool> kept;
      kept.reserve(best_.tree.children.size());
      for (const auto [left, right] : best_.tree.children)
        kept.push_back(round % 2 == 1 || !IsLeaf(left) || !IsLeaf(right));
      if (round % 2 == 1) kept[(1 + round / 2) % kept.size()] = false;
      NSNT_ASSIGN_OR_RETURN(draft, Regrown(best_, kept));
      misses = Offer(draft) ? 0 : misses + 1;
    }
    // A split seems worth more than it is while the curves are fitted to it, so the card is also
    // tried without its weak ones.
    for (const double share : {0.5, 1.5}) {
      if (best_.tree.splits.empty()) break;
      const std::vector<bool> all(best_.tree.splits.size(), true);
      NSNT_ASSIGN_OR_RETURN(draft, Regrown(best_, all, share * recipe_.rule_price));
      Offer(draft);
    }
    Settle(recipe_.most_passes, job_, best_);
    return job_.Check();
  }

  // The best card, with what was capped spread over all the rows in proportion to their scores.
  // Training matches the total of a log link afterwards.
  FittedCard Card(Scale scale) const {
    Draft draft = best_;
    draft.ForEachScore([&](const ScoreProblem& problem) { FadeWeakCurves(problem, draft); });
    if (!draft.pricing.linear || rows_.data.target == real_target_) return Finish(draft, scale);
    Moments scores;
    Moments excess;
    double products = 0;
    for (size_t row = 0; row < rows_.Count(); ++row) {
      const double weight = rows_.data.weights[row];
      const double capped = real_target_[row] - rows_.data.target[row];
      scores.Merge({weight, draft.scores[0][row]});
      excess.Merge({weight, capped});
      products += weight * capped * draft.scores[0][row];
    }
    products -= scores.weight * scores.mean * excess.mean;
    const double slope = scores.squares > 0 ? std::clamp(products / scores.squares, -0.5, 1.0) : 0;
    return Finish(draft,
                  {.center = scale.center + scale.scale * (excess.mean - slope * scores.mean),
                   .scale = scale.scale * (1 + slope)});
  }

 private:
  bool HasTime() const {
    return !options_.deadline || std::chrono::steady_clock::now() < *options_.deadline;
  }

  // Moves the targets of the few rows that pull hardest toward the best card, as an actuary caps
  // large losses. They would otherwise choose its parts. Returns whether there are any.
  bool CapLargeErrors() {
    if (rows_.objective.PredictsClass()) return false;
    std::vector<double>& target = rows_.data.target = real_target_;
    std::vector<double> pulls = ScoreProblem(rows_, 0, {}).At(best_.scores[0]).pulls;
    for (double& pull : pulls) pull = std::abs(pull);
    const auto count = static_cast<double>(pulls.size());
    std::vector<double> sorted = pulls;
    const auto next = sorted.begin() + static_cast<int>(recipe_.CappedRows(count));
    std::ranges::nth_element(sorted, next, std::greater());
    const double squares = std::inner_product(pulls.begin(), pulls.end(), pulls.begin(), 0.0);
    const double cap = std::max(*next, recipe_.least_cap * std::sqrt(squares / count));
    for (size_t row = 0; row < target.size(); ++row) {
      if (pulls[row] <= cap) continue;
      double mean = 0;
      rows_.objective.ToOutputs({&best_.scores[0][row], 1}, {&mean, 1});
      target[row] = std::lerp(mean, target[row], cap / pulls[row]);
    }
    return target != real_target_;
  }

  // `from` with its rules grown again, apart from the splits that are `kept`, and settled.
  absl::StatusOr<Draft> Regrown(const Draft& from, const std::vector<bool>& kept,
                                double least_profit = 0) const {
    const RuleFitter fitter(from);
    NSNT_ASSIGN_OR_RETURN(Tree tree,
                          GrowRules(from, fitter, kept, {options_.limits, options_.max_conditions},
                                    least_profit, job_));
    Draft draft = from;
    if (tree.splits.empty() && from.tree.splits.empty()) return draft;
    fitter.SetRules(std::move(tree), draft);
    Settle(recipe_.round_passes, job_, draft);
    return draft;
  }

  // Keeps `draft` if it is the best, and returns whether it is so by a rule's price.
  bool Offer(const Draft& draft) {
    const double saved = best_.Cost(draft.pricing) - draft.Cost(draft.pricing);
    if (saved > 0) best_ = draft;
    return saved > recipe_.rule_price * draft.pricing.unit;
  }

  CardRows rows_;
  const std::vector<double> real_target_;
  const CardOptions& options_;
  const CardRecipe& recipe_;
  const Job& job_;
  Draft best_;
};

double ValidationLoss(const FittedCard& fitted, const TrainingSet& set) {
  LeafAnswers answers = EvaluateLeaves(fitted.tree, set.data.table, set.validation);
  fitted.card.AddCurves(set.data.table, set.validation, answers.leaves, answers.scores);
  double loss = 0;
  for (size_t i = 0; i < set.validation.size(); ++i) {
    const RowIndex row = set.validation[i];
    loss += set.data.weights[row] * set.objective.Loss(answers.scores.Row(i), set.data.target[row]);
  }
  return loss;
}

}  // namespace
}  // namespace card_fit

GrowthLimits UsualCardLimits(size_t rows, const CardRecipe& recipe) {
  const auto count = static_cast<double>(std::min(rows, recipe.most_rows));
  const double least = std::max(2 * recipe.LeastRows(count), recipe.least_rule_share * count);
  return {.max_leaves = CardRecipe::kUsualRules,
          .min_leaf_rows = static_cast<int>(std::ceil(least))};
}

absl::StatusOr<FittedCard> FitCard(const TrainingSet& set, const CardOptions& options,
                                   const Job& job) {
  const CardRecipe& recipe = options.recipe;
  job.Report("fitting curves", 0);
  const size_t most_rows =
      std::min(recipe.most_rows, recipe.most_scores / set.objective.ScoreCount());
  const RowList sample = SampleRows(set.data, set.rows, most_rows, Random(options.seed));
  const Scale scale = TargetScale(set.data, set.objective, sample);
  card_fit::CardRows rows = card_fit::PrepareRows(set, sample, scale, options, job);
  NSNT_RETURN_IF_ERROR(job.Check());
  card_fit::CardSearch search(std::move(rows), options, job);
  search.FitCurves();
  FittedCard plain = search.Card(scale);
  NSNT_RETURN_IF_ERROR(search.FitRules());
  FittedCard ruled = search.Card(scale);
  if (card_fit::ValidationLoss(plain, set) < card_fit::ValidationLoss(ruled, set)) return plain;
  return ruled;
}

}  // namespace nsnt
