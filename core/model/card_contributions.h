#ifndef NSNT_CORE_MODEL_CARD_CONTRIBUTIONS_H_
#define NSNT_CORE_MODEL_CARD_CONTRIBUTIONS_H_

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "core/data/table.h"
#include "core/model/contributions.h"
#include "core/model/model.h"
#include "core/objective/score_matrix.h"

namespace nsnt {

// Shares one score of a scorecard, before its floor, among the features:
//
//   contribution = weight(rule, feature) x curve(value) + the rule's share, if it reads the feature
//
// A rule's share is its points less the baseline, divided by the number of features that it reads.
// The baseline is the mean of all the rules' points, weighted by their support.
class CardContributions {
 public:
  struct RuleShare {
    std::vector<int> features;  // Ascending.
    double each = 0;
  };

  // `model` is a scorecard, and must outlive this.
  CardContributions(const Model& model, size_t score);

  double Baseline() const { return baseline_; }
  const RuleShare& ShareOf(int rule) const { return shares_[rule]; }

  // A column for each feature and a row for each of `rows`, whose rules are given.
  ScoreMatrix Of(const Table& table, RowSpan rows, std::span<const int> rules) const;

 private:
  const Scorecard& card_;
  size_t score_;
  double baseline_ = 0;
  std::vector<RuleShare> shares_;
};

std::unique_ptr<const Attributor> MakeCardAttributor(const Model& model);

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_CARD_CONTRIBUTIONS_H_
