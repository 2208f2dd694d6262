#include "core/model/card_contributions.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <span>

namespace nsnt {
namespace {

// What a card's tables are looked up by, for a few rows. core/export/sql_reasons.cc does the same
// arithmetic in the same order.
class Tile {
 public:
  static constexpr size_t kRows = 256;  // Few enough to stay in the fastest cache.

  Tile(const Scorecard& card, const CardTables& tables, const RulePatterns& patterns,
       const Table& table, RowSpan rows)
      : tables_(tables),
        count_(rows.size()),
        patterns_(patterns.Of(table, rows)),
        points_((card.items.size() + 1) * count_, 1.0) {
    std::vector<double> cells(count_);
    for (double* points = points_.data() + count_; const Scorecard::Item& item : card.items) {
      for (size_t i = 0; i < count_; ++i) cells[i] = table.columns[item.feature][rows[i]];
      item.curves[tables.score].AtEach(cells, points);
      for (size_t i = 0; i < count_; ++i) *points++ *= tables.sign;
    }
  }

  // Sets the contribution of `column` for each row.
  void Contribute(const CardTables::Column& column, double* values) const {
    const double* const own = Points(column.item);
    for (size_t i = 0; i < count_; ++i) values[i] = column.item < 0 ? 0 : own[i] - column.mean;
    for (const CardTables::Part& part : column.parts) {
      const Pattern* const patterns = &patterns_[part.rule * count_];
      const double* const points = Points(part.item);
      const double* const entries = part.by_pattern.data();
      for (size_t i = 0; i < count_; ++i) values[i] += entries[patterns[i]] * points[i];
    }
  }

  // Adds what rounding adds to the weighted curve of `item`, in each row's rule.
  void AddRounding(const Scorecard& card, int item, const int* rules, double* values) const {
    for (size_t i = 0; i < count_; ++i) {
      const double term = card.weights[rules[i]][item] * Points(item)[i];
      values[i] += tables_.sign * WholePoints(tables_.sign * term) - term;
    }
  }

  // Whether an ordinary value of `column` lowers the score of row `i` by more than `bar`.
  bool CanHelp(const CardTables::Column& column, size_t i, int rule, double bar) const {
    return std::ranges::any_of(column.moves, [&](const CardTables::Move& move) {
      if ((patterns_[move.rule * count_ + i] & move.others) != move.others) return false;
      const double by_rule = move.rule == rule ? 0 : Extra(rule, i) - Extra(move.rule, i);
      return by_rule + move.weight * (Points(column.item)[i] - move.best) > bar;
    });
  }

 private:
  // Ones for the item -1.
  const double* Points(int item) const { return &points_[(item + 1) * count_]; }

  double Extra(int rule, size_t i) const {
    double sum = tables_.extras[rule].points;
    for (const auto [item, factor] : tables_.extras[rule].products) sum += factor * Points(item)[i];
    return sum;
  }

  const CardTables& tables_;
  size_t count_;
  std::vector<Pattern> patterns_;
  std::vector<double> points_;
};

class CardAttributor : public Attributor {
 public:
  explicit CardAttributor(const Model& model)
      : model_(model),
        card_(model.predictor.shape->Curves()),
        patterns_(model.predictor.tree),
        material_(MaterialChange(model)),
        tables_(model.predictor.objective.OutputCount()) {}

  Attribution Attribute(const Cells& row, int leaf, int label) const override {
    const Predictor& predictor = model_.predictor;
    const Table table = OneRowTable(row);
    const RowList only = {0};
    Attribution result{.baseline = TablesOf(label).baseline,
                       .values = Evaluate(table, only, {&leaf, 1}, label, false).values};
    if (std::isfinite(predictor.floor)) {
      ScoreMatrix sum(1, 1);
      sum.values[0] = predictor.tree.leaves[leaf].scores[0].intercept;
      card_.AddCurves(table, only, {&leaf, 1}, sum);
      result.clamp = std::max(0.0, predictor.floor - sum.values[0]);
    }
    return result;
  }

  ScoreMatrix Values(const Table& table, RowSpan rows, std::span<const int> leaves, int label,
                     const Job& /*job*/) const override {
    return Evaluate(table, rows, leaves, label, false);
  }

  ScoreMatrix Pushes(const Table& table, RowSpan rows, std::span<const int> leaves, int label,
                     const Job& /*job*/) const override {
    return Evaluate(table, rows, leaves, label, true);
  }

  void ToPushes(const Cells& row, int leaf, int label, std::vector<double>& values) const override {
    values = Evaluate(OneRowTable(row), RowList{0}, {&leaf, 1}, label, true).values;
  }

 private:
  struct LazyTables {
    std::once_flag made;
    CardTables tables;
  };

  const CardTables& TablesOf(int label) const {
    LazyTables& lazy = tables_[label];
    std::call_once(lazy.made, [&] { lazy.tables = MakeCardTables(model_, patterns_, label); });
    return lazy.tables;
  }

  // The rows' contributions, or their pushes.
  ScoreMatrix Evaluate(const Table& table, RowSpan rows, std::span<const int> rules, int label,
                       bool pushes) const {
    const CardTables& tables = TablesOf(label);
    ScoreMatrix all(rows.size(), table.columns.size());
    std::vector<double> values(std::min(Tile::kRows, rows.size()));
    for (size_t first = 0; first < rows.size(); first += Tile::kRows) {
      const size_t count = std::min(Tile::kRows, rows.size() - first);
      const Tile tile(card_, tables, patterns_, table, rows.subspan(first, count));
      for (const CardTables::Column& column : tables.columns) {
        tile.Contribute(column, values.data());
        if (model_.predictor.scale && column.item >= 0) {
          tile.AddRounding(card_, column.item, &rules[first], values.data());
        }
        for (size_t i = 0; i < count; ++i) {
          const bool dropped =
              pushes && values[i] > 0 && !tile.CanHelp(column, i, rules[first + i], material_);
          all.Row(first + i)[column.feature] = dropped ? 0 : values[i];
        }
      }
    }
    return all;
  }

  const Model& model_;
  const Scorecard& card_;
  RulePatterns patterns_;
  double material_;
  mutable std::vector<LazyTables> tables_;  // By label.
};

}  // namespace

std::unique_ptr<const Attributor> MakeCardAttributor(const Model& model) {
  return std::make_unique<CardAttributor>(model);
}

}  // namespace nsnt
