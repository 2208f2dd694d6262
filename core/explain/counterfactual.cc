#include "core/explain/counterfactual.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "core/explain/classes.h"
#include "core/explain/descent.h"

namespace nsnt {
namespace {

constexpr double kTiny = std::numeric_limits<double>::min();
// The nearest leaves of a network's tree that are tried as starting points.
constexpr size_t kNetworkStarts = 4;

// A gap that has not been closed, however small or overflowed.
double Open(double gap) { return std::isnan(gap) ? HUGE_VAL : std::max(gap, kTiny); }

class Search {
 public:
  Search(const Model& model, std::span<const std::vector<Condition>> rules,
         const CounterfactualGoal& goal, const Cells& row, const Job& job)
      : model_(model),
        rules_(rules),
        goal_(goal),
        row_(row),
        job_(job),
        outputs_(std::max<size_t>(1, PredictedClasses(model).size())) {
    for (size_t feature = 0; feature < row.size(); ++feature) {
      domains_.emplace_back(model.schema.features[feature], goal.freedoms[feature], row[feature]);
    }
  }

  std::optional<Counterfactual> Run() {
    Offer(row_);
    if (best_) return std::move(best_);
    const bool exact = model_.predictor.IsExact();
    if (!exact) SearchNetwork(row_);
    size_t starts = 0;
    for (const auto& [cost, leaf] : LeavesByCost()) {
      if (job_.Cancelled() || (best_ && cost >= best_->distance)) break;
      if (exact) {
        SearchLeaf(leaf);
      } else if (cost > 0 && LeafIsPromising(leaf)) {
        SearchNetwork(Enter(leaf).start);
        if (++starts == kNetworkStarts) break;
      }
    }
    return std::move(best_);
  }

 private:
  // The part of the domains that meets a leaf's conditions on single features.
  struct Box {
    std::vector<Domain> domains;
    Cells start;  // Its cheapest row.
  };

  bool Reaches(std::span<const double> outputs) const {
    if (outputs_.size() > 1) return model_.decision.Decide(outputs) == goal_.label;
    return goal_.at_least <= outputs[0] && outputs[0] <= goal_.at_most;
  }

  bool ScoresReach(std::span<const double> scores) {
    model_.predictor.objective.ToOutputs(scores, outputs_);
    return Reaches(outputs_);
  }

  // The class with the highest merit is predicted.
  double Merit(std::span<const double> scores, int label) const {
    const DecisionRule& decision = model_.decision;
    double factor = decision.class_factors.empty() ? 1 : decision.class_factors[label];
    if (outputs_.size() == 2) {
      factor = label == decision.positive_class ? 1 - decision.threshold : decision.threshold;
    }
    const double log_factor = std::log(std::max(factor, kTiny));
    switch (model_.predictor.objective.link) {
      case Link::kIdentity:
      case Link::kShares:
        return factor * scores[label];
      case Link::kLogistic:
        return label * scores[0] + log_factor;
      case Link::kSoftmax:
        return scores[label] + log_factor;
    }
    std::abort();
  }

  // How far `scores`, which do not reach the goal, are from it.
  double Gap(std::span<const double> scores) const {
    if (outputs_.size() == 1) {
      return Open(std::max(goal_.at_least - scores[0], scores[0] - goal_.at_most));
    }
    const double wanted = Merit(scores, goal_.label);
    double gap = 0;
    for (int label = 0; label < std::ssize(outputs_); ++label) {
      gap += std::max(0.0, Merit(scores, label) - wanted);
    }
    return Open(gap);
  }

  // Keeps `row` if it is the nearest so far and the model confirms it.
  void Offer(const std::optional<Cells>& row) {
    if (!row) return;
    const double distance = ChangeCost(domains_, *row);
    if (best_ && distance >= best_->distance) return;
    if (ScoresReach(model_.predictor.Scores(OneRowTable(*row)).Row(0))) best_ = {*row, distance};
  }

  // The leaves whose box is not empty, each with the cost of entering it, the cheapest first.
  std::vector<std::pair<double, int>> LeavesByCost() const {
    std::vector<std::pair<double, int>> leaves;
    for (int leaf = 0; leaf < std::ssize(rules_); ++leaf) {
      double cost = 0;
      const bool reachable = std::ranges::all_of(rules_[leaf], [&](const Condition& condition) {
        if (condition.kind == Condition::Kind::kSum) return true;
        if (condition.Accepts(row_[condition.feature])) return true;
        Domain domain = domains_[condition.feature];
        domain.Narrow(condition);
        const std::optional<double> nearest = domain.Nearest();
        if (nearest) cost += domain.Cost(*nearest);
        return nearest.has_value();
      });
      if (reachable) leaves.emplace_back(cost, leaf);
    }
    std::ranges::sort(leaves);
    return leaves;
  }

  Box Enter(int leaf) const {
    Box box{domains_, row_};
    for (const Condition& condition : rules_[leaf]) {
      if (condition.kind == Condition::Kind::kSum) continue;
      box.domains[condition.feature].Narrow(condition);
      box.start[condition.feature] = *box.domains[condition.feature].Nearest();
    }
    return box;
  }

  bool LeafIsPromising(int leaf) const {
    const auto& typical = model_.evidence[leaf].typical_outputs();
    return std::ssize(outputs_) == typical.size() && Reaches({typical.data(), outputs_.size()});
  }

  void SearchNetwork(const Cells& start) {
    std::vector<int> features(row_.size());
    std::iota(features.begin(), features.end(), 0);
    const Shortfalls shortfalls = [&](const Cells& row, std::span<const Edit> edits) {
      const ScoreMatrix scores = ScoreVariants(model_.predictor, row, edits, Edits::kEachAlone);
      std::vector<double> gaps(edits.size());
      for (size_t i = 0; i < gaps.size(); ++i) {
        gaps[i] = ScoresReach(scores.Row(i)) ? 0 : Gap(scores.Row(i));
      }
      return gaps;
    };
    Offer(Descend(start, domains_, std::move(features), shortfalls, job_));
  }

  // How far `row` is from the goal by the formulas of `leaf`, whether or not it reaches that leaf.
  double FormulaShortfall(int leaf, const Cells& row) {
    const std::vector<Formula>& formulas = model_.predictor.tree.leaves[leaf].scores;
    scores_.resize(formulas.size());
    for (size_t i = 0; i < formulas.size(); ++i) scores_[i] = formulas[i].Evaluate(row);
    if (ScoresReach(scores_)) return 0;
    // A clamp would hide the progress.
    for (size_t i = 0; i < formulas.size(); ++i) {
      scores_[i] = SumTerms(formulas[i].intercept, formulas[i].terms, row);
    }
    return Gap(scores_);
  }

  // How far `row` is from meeting the oblique conditions of `leaf`, whose spreads are given.
  double SumShortfall(int leaf, std::span<const double> spreads, const Cells& row) const {
    double shortfall = 0;
    for (size_t i = 0; i < spreads.size(); ++i) {
      const Condition& condition = rules_[leaf][i];
      if (condition.kind != Condition::Kind::kSum) continue;
      const double sum = condition.Subject(row);
      if (condition.Accepts(sum)) continue;
      shortfall += Open(std::max(condition.lower - sum, sum - condition.upper) / spreads[i]);
    }
    return shortfall;
  }

  void SearchLeaf(int leaf) {
    std::vector<int> movable;
    const auto add_features = [&](const std::vector<Term>& terms) {
      for (const Term& term : terms) movable.push_back(term.feature);
    };
    for (const Formula& formula : model_.predictor.tree.leaves[leaf].scores) {
      add_features(formula.terms);
    }
    if (movable.empty() && FormulaShortfall(leaf, row_) > 0)
      return;  // A constant that falls short.
    std::vector<double> spreads;
    for (const Condition& condition : rules_[leaf]) {
      if (condition.kind == Condition::Kind::kSum) add_features(*condition.terms);
      spreads.push_back(SubjectSpread(model_.schema, condition));
    }
    std::ranges::sort(movable);
    movable.erase(std::unique(movable.begin(), movable.end()), movable.end());

    const Shortfalls shortfalls = [&](Cells row, std::span<const Edit> edits) {
      std::vector<double> gaps;
      for (const auto [feature, cell] : edits) {
        const double before = std::exchange(row[feature], cell);
        gaps.push_back(FormulaShortfall(leaf, row) + SumShortfall(leaf, spreads, row));
        row[feature] = before;
      }
      return gaps;
    };
    const Box box = Enter(leaf);
    Offer(Descend(box.start, box.domains, std::move(movable), shortfalls, job_));
  }

  const Model& model_;
  std::span<const std::vector<Condition>> rules_;
  const CounterfactualGoal& goal_;
  const Cells& row_;
  const Job& job_;
  std::vector<Domain> domains_;
  std::vector<double> scores_;   // Scratch.
  std::vector<double> outputs_;  // Scratch.
  std::optional<Counterfactual> best_;
};

}  // namespace

std::optional<Counterfactual> FindCounterfactual(const Model& model,
                                                 std::span<const std::vector<Condition>> rules,
                                                 const CounterfactualGoal& goal, const Cells& row,
                                                 const Job& job) {
  return Search(model, rules, goal, row, job).Run();
}

}  // namespace nsnt
