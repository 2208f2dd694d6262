// A scorecard in the making, and the rows that it is fitted to.
#ifndef NSNT_CORE_CARD_DRAFT_H_
#define NSNT_CORE_CARD_DRAFT_H_

#include <cstddef>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/card/shape.h"
#include "core/objective/objective.h"
#include "core/tree/tree.h"

namespace nsnt::card_fit {

struct CardRows {
  Dataset data;  // With a standardised target, and weights whose mean is 1.
  Objective objective;
  const CardRecipe& recipe;
  std::vector<Column> columns;  // For each feature.

  size_t Count() const { return data.RowCount(); }
};

// How the rows pull on one score while the others stay as they are. Among many classes, that is the
// logistic problem of one class against the rest.
class ScoreProblem {
 public:
  struct Slopes {
    double deviance = 0;
    std::vector<double> pulls;  // For each row, as in Sums.
    std::vector<double> curvatures;
  };

  // `offsets` are added to the score; they are empty where it is the only one.
  ScoreProblem(const CardRows& rows, size_t score, std::vector<double> offsets);

  Slopes At(const std::vector<double>& scores) const;

  // What a row adds to a part's events: 1 if it is one, plus the share of all rows that are. So a
  // part is supported by the events that it has, or by those that it lacks. An event is the rarer
  // outcome, or under a log link a target above zero.
  double Events(size_t row) const { return (IsEvent(row) ? 1 : 0) + event_share_; }

  // `pricing`, asking for fewer events where the table has few.
  Pricing WithEvents(Pricing pricing) const;

  size_t Score() const { return score_; }

 private:
  double Target(size_t row) const;
  bool IsEvent(size_t row) const;

  const CardRows& rows_;
  size_t score_;
  Objective objective_;
  std::vector<double> offsets_;
  bool zero_is_rarer_ = false;
  double event_share_ = 0;
};

struct Weight {
  size_t column = 0;
  double value = 1;
  double price = 0;
};

struct DraftRule {
  std::vector<double> points;   // For each score.
  std::vector<Weight> weights;  // Those that are not 1, by column. Only where there is one score.
  double price = 0;

  double WeightOf(size_t column) const;
};

struct Draft {
  // A card of one rule and flat curves. `card_rows` must outlive it.
  explicit Draft(const CardRows& card_rows);

  size_t ScoreCount() const { return scores.size(); }
  bool HasCurve(size_t column) const;

  // For each column, about the variance of its points over the rows, summed over the scores.
  std::vector<double> Strengths() const;

  // Works out one score of every row from the rules and shapes.
  void Rescore(size_t score);

  // Calls `refit` for each score in turn, which may change that score.
  void ForEachScore(absl::FunctionRef<void(const ScoreProblem&)> refit) const;

  // Measures the noise that is left, which sets the unit of the prices.
  void Reprice();

  // The deviance that one shape's prices and priors stand for.
  double Charge(size_t column, const Shape& shape, const Pricing& at) const;
  // The same for all of one score's shapes, points and weights.
  double Charge(size_t score, const Pricing& at) const;
  // The rows' deviance and every charge. Two drafts compare only under one pricing.
  double Cost(const Pricing& at) const;

  const CardRows* rows;
  Pricing pricing;
  double least_noise = 0;
  std::vector<double> constant;  // For each score, the best one without a card.
  std::vector<bool> barred;      // For each column: it may not enter the card.
  Tree tree;
  std::vector<DraftRule> rules;            // For each leaf.
  std::vector<std::vector<Shape>> shapes;  // For each score and column.
  std::vector<int> rule_of_row;
  std::vector<std::vector<double>> scores;  // For each score and row.
};

}  // namespace nsnt::card_fit

#endif  // NSNT_CORE_CARD_DRAFT_H_
