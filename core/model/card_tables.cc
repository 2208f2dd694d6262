// MakeCardTables.
#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "core/model/card_contributions.h"
#include "core/model/card_lines.h"
#include "core/objective/meaning.h"

namespace nsnt {
namespace {

using Tests = std::vector<RulePatterns::Test>;

// The chance that, in a random order, one player comes after `before` given others and ahead of
// `after` more.
double OrderChance(int before, int after) {
  double chance = 1.0 / (before + after + 1);
  for (int i = 1; i <= after; ++i) chance *= static_cast<double>(i) / (before + i);
  return chance;
}

// A row that holds `cell` in every column.
struct SameCells {
  double cell;
  double operator[](size_t /*feature*/) const { return cell; }
};

class TableMaker {
 public:
  TableMaker(const Model& model, const RulePatterns& patterns, int label)
      : model_(model),
        tree_(model.predictor.tree),
        card_(model.predictor.shape->Curves()),
        statistics_(model.card_statistics ? &*model.card_statistics : nullptr),
        patterns_(patterns),
        scores_(model.predictor.objective.ScoreCount()) {
    const SignedScore signed_score = StoredScoreOfClass(model.predictor, label);
    tables_.score = signed_score.score;
    tables_.sign = signed_score.sign;
  }

  CardTables Make() && {
    const std::vector<std::vector<double>> shares = Shares();
    // Rules' points are taken from their mean, so that large ones need not cancel.
    double level = 0;
    for (int rule = 0; rule < tree_.LeafCount(); ++rule)
      level += shares[rule].back() * Points(rule);
    tables_.baseline = level;
    for (int item = 0; item < std::ssize(card_.items); ++item) {
      columns_[card_.items[item].feature] = {.item = item, .mean = Mean(item)};
      tables_.baseline += Mean(item);
    }
    for (int rule = 0; rule < tree_.LeafCount(); ++rule) {
      AddRule(rule, Points(rule) - level, shares[rule]);
    }
    for (auto& [key, by_pattern] : parts_) {
      const auto [feature, rule, item] = key;
      if (std::ranges::count(by_pattern, 0.0) == std::ssize(by_pattern)) continue;
      columns_[feature].parts.push_back({rule, item, std::move(by_pattern)});
    }
    for (auto& [feature, column] : columns_) {
      column.feature = feature;
      AddMoves(column);
      tables_.columns.push_back(std::move(column));
    }
    return std::move(tables_);
  }

 private:
  double Points(int rule) const {
    return tables_.sign * tree_.leaves[rule].scores[tables_.score].intercept;
  }

  // A card without statistics comes from a release that centred its curves.
  double Mean(int item) const {
    return statistics_ ? tables_.sign * statistics_->curve_means(item * scores_ + tables_.score)
                       : 0;
  }

  std::vector<std::vector<double>> Shares() const {
    if (statistics_ == nullptr) {
      std::vector<double> supports(model_.evidence.size());
      std::ranges::transform(model_.evidence, supports.begin(), &v1::LeafEvidence::support);
      return patterns_.SharesFromSupports(supports);
    }
    std::vector<std::vector<double>> shares;
    for (const v1::RuleStatistics& rule : statistics_->rules()) {
      shares.emplace_back(rule.shares().begin(), rule.shares().end());
    }
    return shares;
  }

  // The mean over all rows of the points of the rule's `place`-th weighted `item`, counting rows of
  // another pattern as 0.
  double Mass(int rule, int place, int item, int pattern, double share) const {
    if (statistics_ == nullptr) return 0;
    const auto& excess = statistics_->rules(rule).curves(place * scores_ + tables_.score).excess();
    return share * Mean(item) + (excess.empty() ? 0 : tables_.sign * excess[pattern]);
  }

  void AddRule(int rule, double points, const std::vector<double>& shares) {
    Tests players = patterns_.TestsOf(rule);
    for (const RulePatterns::Test& test : players) {
      for (const int feature : test.features) columns_.try_emplace(feature);
    }
    const unsigned full = shares.size() - 1;
    // Calls `use` for each row's pattern and reference's pattern that can meet the rule between
    // them, with the players that only the row passes and those that only the reference does.
    const auto for_each_pair = [&](const auto& use) {
      for (unsigned own = 0; own <= full; ++own) {
        for (unsigned other = 0; other <= full; ++other) {
          if ((own | other) == full) use(own, other, own & ~other, other & ~own);
        }
      }
    };
    // Shares out a game that is worth `worth` where the players in `from_row` are all the row's and
    // those in `from_reference` are all the reference's, and else nothing.
    const auto credit = [&](unsigned own, unsigned from_row, unsigned from_reference, double worth,
                            int item) {
      if (worth == 0 || (from_row & from_reference) != 0) return;
      const int in = std::popcount(from_row);
      const int out = std::popcount(from_reference);
      for (unsigned left = from_row | from_reference; left != 0; left &= left - 1) {
        const int player = std::countr_zero(left);
        const double value = (from_row >> player & 1) != 0 ? worth * OrderChance(in - 1, out)
                                                           : -worth * OrderChance(in, out - 1);
        for (const int feature : players[player].features) {
          parts_.try_emplace({feature, rule, item}, shares.size()).first->second[own] +=
              value / static_cast<double>(players[player].features.size());
        }
      }
    };

    CardTables::Extra& extra = tables_.extras.emplace_back(CardTables::Extra{.points = points});
    tables_.baseline += points * shares[full];
    for_each_pair([&](unsigned own, unsigned other, unsigned from_row, unsigned from_reference) {
      credit(own, from_row, from_reference, points * shares[other], -1);
    });
    for (int place = 0; const int item : WeightedItems(card_, rule)) {
      const double factor = card_.weights[rule][item] - 1;
      extra.products.push_back({item, factor});
      players = patterns_.TestsOf(rule);
      const std::vector<int> alone = {card_.items[item].feature};
      const size_t player =
          std::ranges::find(players, alone, &RulePatterns::Test::features) - players.begin();
      if (player == players.size()) players.push_back({.features = alone});
      const auto mass = [&](unsigned pattern) {
        return factor * Mass(rule, place, item, static_cast<int>(pattern), shares[pattern]);
      };
      tables_.baseline += mass(full);
      for_each_pair([&](unsigned own, unsigned other, unsigned from_row, unsigned from_reference) {
        credit(own, from_row | 1U << player, from_reference, factor * shares[other], item);
        credit(own, from_row, from_reference | 1U << player, mass(other), -1);
      });
      ++place;
    }
  }

  // Ordinary values of a column, among which its curve is least within any rule.
  std::vector<double> OrdinaryCells(const CardTables::Column& column) const {
    const Feature& feature = model_.schema.features[column.feature];
    std::vector<double> cells(feature.categories.size());
    for (size_t category = 0; category < cells.size(); ++category) cells[category] = category;
    if (feature.IsCategorical()) return cells;
    const double least = statistics_ ? statistics_->ordinary(column.feature).lower() : feature.min;
    const double most = statistics_ ? statistics_->ordinary(column.feature).upper() : feature.max;
    cells = {least, most};
    const auto add_sides = [&](double edge) {
      if (feature.whole_numbers) edge = std::ceil(edge);
      cells.push_back(edge);
      cells.push_back(feature.whole_numbers ? edge - 1 : std::nextafter(edge, -HUGE_VAL));
    };
    for (const Split& split : tree_.splits) {
      if (split.kind == Split::Kind::kAxis && split.feature == column.feature) {
        add_sides(split.threshold);
      }
    }
    if (column.item >= 0) {
      for (const Curve::Knot& knot : CurveOf(column).knots) add_sides(knot.at);
    }
    std::erase_if(
        cells, [&](double cell) { return cell < least || cell > most || feature.IsSpecial(cell); });
    return cells;
  }

  const Curve& CurveOf(const CardTables::Column& column) const {
    return card_.items[column.item].curves[tables_.score];
  }

  void AddMoves(CardTables::Column& column) const {
    const std::vector<double> cells = OrdinaryCells(column);
    for (int rule = 0; rule < tree_.LeafCount(); ++rule) {
      CardTables::Move move{.rule = rule, .best = HUGE_VAL};
      Path steps;
      for (int bit = 0; const RulePatterns::Test& test : patterns_.TestsOf(rule)) {
        if (std::ranges::binary_search(test.features, column.feature)) {
          steps.insert(steps.end(), test.steps.begin(), test.steps.end());
        } else {
          move.others |= 1U << bit;
        }
        ++bit;
      }
      for (const double cell : cells) {
        const auto bars = [&](PathStep step) {
          const Split& split = tree_.splits[step.split];
          return split.kind != Split::Kind::kOblique && split.feature == column.feature &&
                 split.GoesRight(SameCells{cell}) != step.right;
        };
        if (std::ranges::any_of(steps, bars)) continue;
        move.best =
            std::min(move.best, column.item < 0 ? 0 : tables_.sign * CurveOf(column).At(cell));
      }
      if (column.item >= 0) move.weight = card_.weights[rule][column.item];
      if (std::isfinite(move.best)) column.moves.push_back(move);
    }
  }

  const Model& model_;
  const Tree& tree_;
  const Scorecard& card_;
  const v1::CardStatistics* statistics_;
  const RulePatterns& patterns_;
  int scores_;
  std::map<int, CardTables::Column> columns_;
  std::map<std::tuple<int, int, int>, std::vector<double>> parts_;  // By feature, rule and item.
  CardTables tables_;
};

}  // namespace

CardTables MakeCardTables(const Model& model, const RulePatterns& patterns, int label) {
  return TableMaker(model, patterns, label).Make();
}

}  // namespace nsnt
