// The points and weights that suit any set of rows, on top of a draft's curves.
#ifndef NSNT_CORE_CARD_RULE_FITTER_H_
#define NSNT_CORE_CARD_RULE_FITTER_H_

#include <Eigen/Core>
#include <utility>
#include <vector>

#include "core/card/draft.h"

namespace nsnt::card_fit {

// Whether a curve of labels is shrunk so much that its own rows would ask to undo that. A rule
// neither weights nor cuts such a curve, as it would only fit the same noise twice.
bool IsHeavilyShrunk(const Draft& draft, size_t column);

// It sees the deviance as a quadratic around the draft, and the rows as if no rule had been
// applied.
class RuleFitter {
 public:
  struct RowSums {
    double rows = 0;
    double events = 0;
    double squares = 0;
    Eigen::ArrayXd curvatures;  // For each score.
    Eigen::ArrayXd pulls;
    // A row for each curve. Its products with each curve, then with 1, then with the pull; and
    // last the squared pulls times the curve, and times its square.
    Eigen::MatrixXd products;

    RowSums Less(const RowSums& part) const;
  };

  struct RuleFit {
    DraftRule rule;
    Eigen::VectorXd changes;  // Of each curve's weight, from 1.
    double profit = 0;        // The deviance that it saves, in units, less its weights' prices.
  };

  // `draft` must outlive this.
  explicit RuleFitter(const Draft& draft);

  RowSums Sum(RowSpan rows) const;
  RuleFit Fit(const RowSums& sums) const;

  // The deviance that one of the draft's own rules would save on a row.
  double Saving(int rule, RowIndex row) const;

  // Gives `draft` the rules of `tree`, each fitted to its rows.
  void SetRules(Tree tree, Draft& draft) const;

  Pricing pricing;
  std::vector<size_t> columns;  // Of the curves that a rule may weight, ascending.
  // Each has a column for each row.
  Eigen::ArrayXXf values;      // Of those curves.
  Eigen::ArrayXXf curvatures;  // Of each score.
  Eigen::ArrayXXf pulls;
  Eigen::ArrayXf squares;
  Eigen::ArrayXf events;

 private:
  // What one of the draft's rules adds to the curves and the constant.
  double Addition(int rule, Eigen::Index score, Eigen::Index row) const;

  const Draft& draft_;
  // For each of its rules, the places in `columns` of its weights, each with its distance from 1.
  std::vector<std::vector<std::pair<Eigen::Index, double>>> changes_;
};

}  // namespace nsnt::card_fit

#endif  // NSNT_CORE_CARD_RULE_FITTER_H_
