#include "core/explain/counterfactual.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "core/explain/classes.h"
#include "core/explain/descent.h"
#include "core/model/contributions.h"
#include "core/objective/meaning.h"

namespace nsnt {
namespace {

constexpr double kTiny = std::numeric_limits<double>::min();
// The nearest leaves of a network's tree that are tried as starting points.
constexpr size_t kNetworkStarts = 4;

// Keeps the gap to a goal that is not reached above zero, even after underflow or overflow.
double Open(double gap) { return std::isnan(gap) ? HUGE_VAL : std::max(gap, kTiny); }

// The predicted number at `score`, as `goal` measures it.
double TotalOf(const Model& model, double score, const CounterfactualGoal& goal) {
  double output = 0;
  model.predictor.objective.ToOutputs({&score, 1}, {&output, 1});
  return ForExposure(model.predictor.objective, output, goal.exposure);
}

// A network's scores before its floor, which would hide progress toward the goal.
Predictor WithoutFloor(const Predictor& predictor) {
  return {.shape = predictor.shape, .objective = predictor.objective};
}

// For each category of `feature`, how much it favours class `label`, or raises the number. Empty
// where an exact model has no curve for it, so that this depends on the leaf.
std::vector<double> CategoryEffects(const Model& model, int feature, int label) {
  const Predictor& predictor = model.predictor;
  const size_t count = model.schema.features[feature].categories.size();
  ScoreMatrix scores;
  if (!predictor.IsExact()) {
    Cells typical(model.schema.features.size());
    std::ranges::transform(model.schema.features, typical.begin(), &Feature::typical);
    std::vector<Edit> edits(count);
    for (size_t i = 0; i < count; ++i) edits[i] = {feature, static_cast<double>(i)};
    scores = ScoreVariants(WithoutFloor(predictor), typical, edits);
  } else {
    const std::vector<Scorecard::Item>& items = predictor.shape->Curves().items;
    const auto item = std::ranges::find(items, feature, &Scorecard::Item::feature);
    if (item == items.end()) return {};
    scores = {count, item->curves.size()};
    for (size_t score = 0; score < scores.width; ++score) {
      for (size_t i = 0; i < count; ++i)
        scores.Row(i)[score] = item->curves[score].category_points[i];
    }
  }
  std::vector<double> effects(count);
  const double sign = StoredScoreOfClass(predictor, label).sign;
  for (size_t i = 0; i < count; ++i) {
    effects[i] =
        scores.width > 1 ? LogOddsAgainstRest(scores.Row(i), label) : sign * scores.Row(i)[0];
  }
  return effects;
}

class Search {
 public:
  Search(const Model& model, const LeafConditions& rules, const CounterfactualGoal& goal,
         const Cells& row, const Job& job)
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
        const std::optional<Box> box = Enter(leaf);
        if (!box) continue;
        SearchNetwork(box->start);
        if (++starts == kNetworkStarts) break;
      }
    }
    return std::move(best_);
  }

  // How far the model's own scores for `row` are from the goal.
  double ShortfallOf(const Cells& row) {
    return Shortfall(model_.predictor.Scores(OneRowTable(row)).Row(0));
  }

 private:
  // The part of the domains that meets a leaf's conditions on single features.
  struct Box {
    std::vector<Domain> domains;
    Cells start;  // Its cheapest row.
  };

  bool Reaches(std::span<const double> outputs) const {
    if (outputs_.size() > 1) return model_.decision.Decide(outputs) == goal_.label;
    const double total = ForExposure(model_.predictor.objective, outputs[0], goal_.exposure);
    return goal_.at_least <= total && total <= goal_.at_most;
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
    const Link link = model_.predictor.objective.link;
    if (link == Link::kShares) return factor * scores[label];
    return (link == Link::kLogistic ? label * scores[0] : scores[label]) +
           std::log(std::max(factor, kTiny));
  }

  // How far `scores`, which do not reach the goal, are from it.
  double Gap(std::span<const double> scores) const {
    if (outputs_.size() == 1) {
      const double total = TotalOf(model_, scores[0], goal_);
      return Open(std::max(goal_.at_least - total, total - goal_.at_most));
    }
    const double wanted = Merit(scores, goal_.label);
    double gap = 0;
    for (int label = 0; label < std::ssize(outputs_); ++label) {
      gap += std::max(0.0, Merit(scores, label) - wanted);
    }
    return Open(gap);
  }

  // `scores` are those before the model's floor.
  bool FlooredScoresReach(std::span<const double> scores) {
    const double floored = std::max(scores[0], model_.predictor.floor);
    return ScoresReach(scores.size() == 1 ? std::span(&floored, 1) : scores);
  }

  // Zero just where such scores reach the goal.
  double Shortfall(std::span<const double> scores) {
    return FlooredScoresReach(scores) ? 0 : Gap(scores);
  }

  // Keeps `row` if it is the nearest so far and the model confirms it.
  void Offer(const std::optional<Cells>& row) {
    if (!row) return;
    const double distance = ChangeCost(domains_, *row);
    if (best_ && distance >= best_->distance) return;
    if (ScoresReach(model_.predictor.Scores(OneRowTable(*row)).Row(0))) best_ = {*row, distance};
  }

  // The cost of meeting the conditions of `leaf` on numbers; infinite if they cannot be met.
  double NumbersCost(int leaf) const {
    double cost = 0;
    for (const Condition& condition : rules_.OnNumbers(leaf)) {
      if (condition.kind == Condition::Kind::kSum) continue;
      if (condition.Accepts(row_[condition.feature])) continue;
      Domain domain = domains_[condition.feature];
      domain.Narrow(condition);
      const std::optional<double> nearest = domain.Nearest();
      if (!nearest) return HUGE_VAL;
      cost += domain.Cost(*nearest);
    }
    return cost;
  }

  // The same for its conditions on categories. Every change of category costs 1, so this need not
  // find one that passes; Enter does.
  double CategoriesCost(int leaf) const {
    std::vector<int> changed;
    for (const PathStep step : rules_.Paths()[leaf]) {
      const Split& split = model_.predictor.tree.splits[step.split];
      if (!IsOnCategories(model_.schema, split) || split.GoesRight(row_) == step.right) continue;
      if (!domains_[split.feature].HasCategories()) return HUGE_VAL;
      if (std::ranges::count(changed, split.feature) == 0) changed.push_back(split.feature);
    }
    return static_cast<double>(changed.size());
  }

  // The leaves that may be in reach, each with the cost of entering it, the cheapest first.
  std::vector<std::pair<double, int>> LeavesByCost() const {
    std::vector<std::pair<double, int>> leaves;
    for (int leaf = 0; leaf < model_.predictor.tree.LeafCount(); ++leaf) {
      const double cost = NumbersCost(leaf) + CategoriesCost(leaf);
      if (cost < HUGE_VAL) leaves.emplace_back(cost, leaf);
    }
    std::ranges::sort(leaves);
    return leaves;
  }

  // Unset where no allowed row meets the conditions.
  std::optional<Box> Enter(int leaf) const {
    Box box{domains_, row_};
    for (const Condition& condition : rules_.All(leaf)) {
      if (condition.kind == Condition::Kind::kSum) continue;
      box.domains[condition.feature].Narrow(condition);
      const std::optional<double> nearest = box.domains[condition.feature].Nearest();
      if (!nearest) return std::nullopt;
      box.start[condition.feature] = *nearest;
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
    const Predictor unfloored = WithoutFloor(model_.predictor);
    const Shortfalls shortfalls = [&](const Cells& row, std::span<const Edit> edits) {
      const ScoreMatrix scores = ScoreVariants(unfloored, row, edits);
      std::vector<double> gaps(edits.size());
      for (size_t i = 0; i < gaps.size(); ++i) gaps[i] = Shortfall(scores.Row(i));
      return gaps;
    };
    Offer(Descend(start, domains_, std::move(features), shortfalls, job_));
  }

  // How far `row` is from meeting the oblique conditions of `leaf`, whose spreads are given.
  double SumShortfall(int leaf, std::span<const double> spreads, const Cells& row) const {
    double shortfall = 0;
    for (size_t i = 0; i < spreads.size(); ++i) {
      const Condition& condition = rules_.OnNumbers(leaf)[i];
      if (condition.kind != Condition::Kind::kSum) continue;
      const double sum = condition.Subject(row);
      if (condition.Accepts(sum)) continue;
      shortfall += Open(std::max(condition.lower - sum, sum - condition.upper) / spreads[i]);
    }
    return shortfall;
  }

  // The Shortfalls of `row` if it met the rule of `leaf`, whose conditions on sums have `spreads`.
  // Each edit recomputes one curve, and the points are added in the model's own order.
  std::vector<double> LeafShortfalls(int leaf, std::span<const double> spreads, Cells row,
                                     std::span<const Edit> edits) {
    const Scorecard& card = model_.predictor.shape->Curves();
    const std::vector<Formula>& formulas = model_.predictor.tree.leaves[leaf].scores;
    const auto weighted = [&](size_t item, size_t score, double cell) {
      return model_.predictor.Addend(card.weights[leaf][item] *
                                     card.items[item].curves[score].At(cell));
    };
    ScoreMatrix unedited(card.items.size(), formulas.size());
    for (size_t item = 0; item < card.items.size(); ++item) {
      for (size_t score = 0; score < formulas.size(); ++score) {
        unedited.Row(item)[score] = weighted(item, score, row[card.items[item].feature]);
      }
    }
    std::vector<double> scores(formulas.size());
    std::vector<double> unclamped(formulas.size());  // A clamp would hide the progress.
    std::vector<double> gaps;
    gaps.reserve(edits.size());
    for (const auto [feature, cell] : edits) {
      const double before = std::exchange(row[feature], cell);
      for (size_t score = 0; score < formulas.size(); ++score) {
        const Formula& formula = formulas[score];
        unclamped[score] = SumTerms(formula.intercept, formula.terms, row);
        scores[score] = formula.Evaluate(row);
        for (size_t item = 0; item < card.items.size(); ++item) {
          const bool edited = card.items[item].feature == feature;
          const double points = edited ? weighted(item, score, cell) : unedited.Row(item)[score];
          scores[score] += points;
          unclamped[score] += points;
        }
        scores[score] = model_.predictor.ScoreOfSum(scores[score]);
        unclamped[score] = model_.predictor.ScoreOfSum(unclamped[score]);
      }
      gaps.push_back((FlooredScoresReach(scores) ? 0 : Gap(unclamped)) +
                     SumShortfall(leaf, spreads, row));
      row[feature] = before;
    }
    return gaps;
  }

  // The features that can change a row's scores in `leaf`, or its oblique sums. Their domains in
  // `box` are told of the cells where something happens: a term's category, or a curve's knot.
  std::vector<int> PrepareMovable(int leaf, Box& box) const {
    std::vector<int> movable;
    const auto add_terms = [&](const std::vector<Term>& terms) {
      for (const Term& term : terms) {
        movable.push_back(term.feature);
        if (term.kind == Term::Kind::kCategory) box.domains[term.feature].AlsoTry(term.category);
      }
    };
    for (const Formula& formula : model_.predictor.tree.leaves[leaf].scores)
      add_terms(formula.terms);
    for (const Condition& condition : rules_.OnNumbers(leaf)) {
      if (condition.kind == Condition::Kind::kSum) add_terms(*condition.terms);
    }
    const Scorecard& card = model_.predictor.shape->Curves();
    for (size_t index = 0; index < card.items.size(); ++index) {
      if (card.weights[leaf][index] == 0) continue;
      const Scorecard::Item& item = card.items[index];
      movable.push_back(item.feature);
      for (const Curve& curve : item.curves) {
        for (const Curve::Knot& knot : curve.knots) box.domains[item.feature].AlsoTry(knot.at);
      }
    }
    std::ranges::sort(movable);
    movable.erase(std::unique(movable.begin(), movable.end()), movable.end());
    return movable;
  }

  void SearchLeaf(int leaf) {
    if (model_.predictor.IsConstantIn(leaf)) {
      scores_.clear();
      for (const Formula& formula : model_.predictor.tree.leaves[leaf].scores)
        scores_.push_back(model_.predictor.ScoreOfSum(formula.intercept));
      if (!FlooredScoresReach(scores_)) return;
    }
    std::optional<Box> box = Enter(leaf);
    if (!box) return;
    std::vector<int> movable = PrepareMovable(leaf, *box);
    std::vector<double> spreads;
    for (const Condition& condition : rules_.OnNumbers(leaf)) {
      spreads.push_back(SubjectSpread(model_.schema, condition));
    }
    const Shortfalls shortfalls = [&](const Cells& row, std::span<const Edit> edits) {
      return LeafShortfalls(leaf, spreads, row, edits);
    };
    Offer(Descend(box->start, box->domains, std::move(movable), shortfalls, job_));
  }

  const Model& model_;
  const LeafConditions& rules_;
  const CounterfactualGoal& goal_;
  const Cells& row_;
  const Job& job_;
  std::vector<Domain> domains_;
  std::vector<double> scores_;   // Scratch.
  std::vector<double> outputs_;  // Scratch.
  std::optional<Counterfactual> best_;
};

// Forbids each feature with a trend to move the way that takes `row` further from the goal.
void FollowTrends(const Model& model, const Cells& row, CounterfactualGoal& goal) {
  if (!model.trends.Any()) return;
  const bool score_must_rise =
      PredictedClasses(model).empty()
          ? TotalOf(model, model.predictor.Scores(OneRowTable(row)).values[0], goal) < goal.at_least
          : goal.label == 1;
  for (int feature = 0; feature < model.schema.FeatureCount(); ++feature) {
    const double sign = model.trends.Sign(feature);
    if (sign == 0 || IsMissing(row[feature]) ||
        model.schema.features[feature].IsSpecial(row[feature]))
      continue;
    Freedom& freedom = goal.freedoms[feature];
    ((sign > 0) == score_must_rise ? freedom.may_fall : freedom.may_rise) = false;
  }
}

// The copies of `row` in which one of `sets` has switched as `freedoms` allow, each with its set.
std::vector<std::pair<Cells, const OneHotSet*>> AllowedSwitches(
    const Cells& row, std::span<const OneHotSet* const> sets, std::span<const Freedom> freedoms) {
  std::vector<std::pair<Cells, const OneHotSet*>> switches;
  for (const OneHotSet* set : sets) {
    for (Cells& state : set->Switches(row)) {
      const auto allowed = [&](const OneHotSet::Member& member) {
        return freedoms[member.feature].Allows(row[member.feature], state[member.feature]);
      };
      if (std::ranges::all_of(set->members, allowed)) switches.emplace_back(std::move(state), set);
    }
  }
  return switches;
}

}  // namespace

void OrderCategories(const Model& model, CounterfactualGoal& goal) {
  for (int feature = 0; feature < model.schema.FeatureCount(); ++feature) {
    std::vector<int>& categories = goal.freedoms[feature].categories;
    if (categories.size() <= kMostTriedCategories) continue;
    const std::vector<double> effects = CategoryEffects(model, feature, goal.label);
    if (effects.empty()) continue;
    std::ranges::sort(categories, {}, [&](int c) { return std::pair(-effects[c], c); });
  }
}

std::optional<Counterfactual> FindCounterfactual(const Model& model, const LeafConditions& rules,
                                                 const CounterfactualGoal& goal, const Cells& row,
                                                 const Job& job) {
  constexpr int kMostSwitchedSets = 4;
  const size_t most_tried = model.predictor.IsExact() ? 32 : 4;  // Of one round's switches.
  CounterfactualGoal limited = goal;
  FollowTrends(model, row, limited);

  // A search holds the one-hot columns still. Each round starts it again with one more set
  // switched, which costs 1, as a change of category does.
  const std::vector<Freedom> freedoms = limited.freedoms;
  std::vector<const OneHotSet*> open_sets;
  open_sets.reserve(goal.one_hot_sets.size());
  for (const OneHotSet& set : goal.one_hot_sets) {
    open_sets.push_back(&set);
    for (const OneHotSet::Member& member : set.members) limited.freedoms[member.feature] = {};
  }
  Search unswitched(model, rules, limited, row, job);
  std::optional<Counterfactual> best = unswitched.Run();
  Cells start = row;
  for (int switched = 1; switched <= kMostSwitchedSets; ++switched) {
    if (job.Cancelled() || (best && best->distance <= switched)) break;
    auto switches = AllowedSwitches(start, open_sets, freedoms);
    if (switches.empty()) break;
    std::vector<std::pair<double, size_t>> order(switches.size());
    for (size_t i = 0; i < order.size(); ++i) {
      order[i] = {unswitched.ShortfallOf(switches[i].first), i};
    }
    std::ranges::sort(order);
    order.resize(std::min(order.size(), most_tried));
    for (const auto& [shortfall, i] : order) {
      std::optional<Counterfactual> found =
          Search(model, rules, limited, switches[i].first, job).Run();
      if (!found) continue;
      found->distance += switched;
      if (!best || found->distance < best->distance) best = std::move(found);
    }
    auto& [nearest, set] = switches[order.front().second];
    start = std::move(nearest);
    std::erase(open_sets, set);
  }
  return best;
}

}  // namespace nsnt
