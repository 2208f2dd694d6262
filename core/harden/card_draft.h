#ifndef NSNT_CORE_HARDEN_CARD_DRAFT_H_
#define NSNT_CORE_HARDEN_CARD_DRAFT_H_

#include <vector>

#include "core/curve/simplify.h"
#include "core/harden/polish.h"
#include "core/harden/scorecard.h"
#include "core/harden/taught_rows.h"
#include "core/tree/bins.h"

namespace nsnt::hardening {

// A scorecard in the making, in the standardised scores of its taught rows. Its parts are refitted
// in turn, each by weighted least squares on what the others leave.
class CardDraft {
 public:
  // A card of one rule and flat curves. The arguments must outlive it.
  CardDraft(const TaughtRows& taught, const TrainingSet& set, const CardOptions& options);

  // Fits the anchors, and sets each curve to its own. It must be called first.
  absl::Status Anchor(const TrainingSet& set, int rounds, const Job& job);

  // Refits every curve once, to the teacher and its anchor.
  void RefitCurves();

  // Makes `tree` the card's, and fits each rule's points and weights.
  void SetTree(Tree tree);

  // The weighted squared error, plus the prices of every rule and of leaving the anchors.
  double Cost() const;

  // The squared error that one more rule must save.
  double RulePrice() const;

  // The features that have a curve, each with its value for the first score at every taught row.
  std::vector<std::pair<int, std::vector<double>>> CurveValues() const;

  // What the unweighted curves leave of each score, and how much each row counts over all scores.
  ScoreMatrix Residuals() const;
  std::vector<double> RowWeights() const;

  const Tree& GetTree() const { return tree_; }

  // A row's weighted squared error under any rule, for as long as this draft does not change.
  LeafLoss RuleLoss() const;

  const Curve& FirstCurve(int feature) const;

  // The card in the target's units, centred, and rounded to short decimals.
  FittedCard Finish() const;

 private:
  struct Item {
    int feature = 0;
    BinnedFeature binned;
    std::vector<double> places;  // Of a number's bins.
    std::vector<Curve> curves;   // For each score.
    ScoreMatrix values;          // Of those, for each row.
    // For each score and bin: the anchor's points, and the weight of the rows there.
    std::vector<std::vector<CurveTarget>> anchors;
    double drift = 0;  // The weighted squared distance of the curves from the anchors.
    bool used = false;
  };

  Curve FitCurve(const Item& item, std::vector<CurveTarget> targets) const;
  void SetCurves(size_t index, const std::vector<std::vector<CurveTarget>>& targets);
  void RefitItem(size_t index);
  void FitRule(int rule, RowSpan rows);

  const TaughtRows* taught_;
  const CardRecipe* recipe_;
  Trends trends_;
  ScoreMatrix row_weights_;  // For each row and score.
  double mean_row_weight_ = 0;
  double part_price_ = 0;
  double caution_ = 0;       // From 0 for a target without noise, to 1 for pure noise.
  std::vector<Item> items_;  // In the order of their features.
  Tree tree_;
  std::vector<int> rules_;                    // Of each row.
  std::vector<std::vector<double>> weights_;  // For each rule and item.
  ScoreMatrix errors_;                        // The teacher's scores less the card's.
};

}  // namespace nsnt::hardening

#endif  // NSNT_CORE_HARDEN_CARD_DRAFT_H_
