#include "core/card/reshape.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/card/fit_shape.h"

namespace nsnt::card_fit {
namespace {

bool HaveSameParts(const Shape& a, const Shape& b) {
  const auto ends = [](const Ramp& ramp) { return std::pair(ramp.from, ramp.to); };
  return std::ranges::equal(a.ramps, b.ramps, {}, ends, ends) && a.ranks == b.ranks &&
         std::ranges::equal(a.owns, b.owns, {}, &Own::bin, &Own::bin);
}

class Reshaper {
 public:
  Reshaper(const ScoreProblem& problem, double price_share, Draft& draft)
      : problem_(problem),
        draft_(draft),
        pricing_(problem.WithEvents(draft.pricing)),
        shapes_(draft.shapes[problem.Score()]),
        scores_(draft.scores[problem.Score()]),
        slopes_(problem.At(scores_)),
        events_(scores_.size()) {
    for (size_t row = 0; row < events_.size(); ++row) events_[row] = problem.Events(row);
    pricing_.unit *= price_share;
    pricing_.clustering *= price_share;
  }

  // What a column would earn for its price. So a department enters before its many managers, who
  // would otherwise take its effect and lose it for new rows.
  double Yield(size_t column) const {
    if (draft_.rows->columns[column].IsFixed()) return HUGE_VAL;
    const ShapeFit fit = FitShape(draft_.rows->columns[column], SumBins(column), {}, pricing_);
    return fit.profit / (pricing_.column_price + fit.shape.label_price);
  }

  void Refit(size_t index) {
    const Column& column = draft_.rows->columns[index];
    const std::vector<Sums> bins = SumBins(index);
    Shape& present = shapes_[index];
    Shape shape = FitShape(column, bins, present, pricing_).shape;
    if (shape.IsFlat() && present.IsFlat()) return;
    if (HaveSameParts(shape, present) && shape.ranks.empty()) {
      for (size_t i = 0; i < shape.ramps.size(); ++i) present.ramps[i].price = shape.ramps[i].price;
      for (size_t i = 0; i < shape.owns.size(); ++i) present.owns[i].price = shape.owns[i].price;
      return;
    }

    // Shapes are centred, so the rules take the constant that the bins also ask for.
    const ShapeValues before(column, present);
    const ShapeValues after(column, shape);
    Sums left;
    for (size_t bin = 0; bin < bins.size(); ++bin) {
      left.Add(bins[bin]);
      left.pull -=
          after.Start(bin) * bins[bin].curvature + after.Rise(bin) * bins[bin].curvature_ways;
    }
    const double shift = left.curvature > 0 ? left.pull / left.curvature : 0;
    const std::vector<double> weights = Weights(index);
    std::vector<double> scores = scores_;
    for (size_t row = 0; row < scores.size(); ++row)
      scores[row] += weights[draft_.rule_of_row[row]] * (after.At(row) - before.At(row) + shift);

    // The sums are only a quadratic picture of the deviance, so the real one has the last word.
    ScoreProblem::Slopes slopes = problem_.At(scores);
    const double saved = slopes_.deviance + draft_.Charge(index, present, pricing_) -
                         slopes.deviance - draft_.Charge(index, shape, pricing_);
    if (!(saved > 0)) return;
    scores_ = std::move(scores);
    slopes_ = std::move(slopes);
    present = std::move(shape);
    for (size_t rule = 0; rule < weights.size(); ++rule) {
      draft_.rules[rule].points[problem_.Score()] += weights[rule] * shift;
      std::erase_if(draft_.rules[rule].weights,
                    [&](const Weight& weight) { return shapes_[weight.column].IsFlat(); });
    }
  }

 private:
  std::vector<double> Weights(size_t column) const {
    std::vector<double> weights;
    weights.reserve(draft_.rules.size());
    for (const DraftRule& rule : draft_.rules) weights.push_back(rule.WeightOf(column));
    return weights;
  }

  // What each bin asks of the column's curve, as if it had none.
  std::vector<Sums> SumBins(size_t index) const {
    const Column& column = draft_.rows->columns[index];
    const std::vector<double> weights = Weights(index);
    std::vector<Sums> bins(column.totals.size());
    for (size_t row = 0; row < scores_.size(); ++row) {
      const double weight = weights[draft_.rule_of_row[row]];
      const double way = column.ways[row];
      const double pull = weight * slopes_.pulls[row];
      const double curvature = weight * weight * slopes_.curvatures[row];
      Sums& sums = bins[column.bins[row]];
      sums.curvature += curvature;
      sums.curvature_ways += curvature * way;
      sums.curvature_way_squares += curvature * way * way;
      sums.pull += pull;
      sums.pull_ways += pull * way;
      sums.squares += pull * pull;
      sums.events += events_[row];
    }
    const ShapeValues values(column, shapes_[index]);
    for (size_t bin = 0; bin < bins.size(); ++bin) {
      Sums& sums = bins[bin];
      sums.rows = column.totals[bin].rows;
      sums.row_ways = column.totals[bin].row_ways;
      if (!pricing_.linear && sums.curvature > 0) {
        const double steps = std::abs(sums.pull) / sums.curvature / pricing_.recipe->longest_step;
        for (double* sum : {&sums.curvature, &sums.curvature_ways, &sums.curvature_way_squares})
          *sum *= std::max(1.0, steps);
      }
      const double start = values.Start(bin);
      sums.pull += start * sums.curvature + values.Rise(bin) * sums.curvature_ways;
      sums.pull_ways += start * sums.curvature_ways + values.Rise(bin) * sums.curvature_way_squares;
    }
    return bins;
  }

  const ScoreProblem& problem_;
  Draft& draft_;
  Pricing pricing_;
  std::vector<Shape>& shapes_;
  std::vector<double>& scores_;
  ScoreProblem::Slopes slopes_;
  std::vector<double> events_;
};

}  // namespace

void Reshape(const ScoreProblem& problem, double price_share, const Job& job, Draft& draft) {
  Reshaper reshaper(problem, price_share, draft);
  const std::vector<Shape>& shapes = draft.shapes[problem.Score()];
  std::vector<std::pair<double, size_t>> entrants;
  for (size_t column = 0; column < shapes.size() && !job.Cancelled(); ++column) {
    if (!shapes[column].IsFlat()) {
      reshaper.Refit(column);
    } else if (!draft.barred[column]) {
      entrants.emplace_back(0, column);
    }
  }
  for (auto& [yield, column] : entrants) yield = job.Cancelled() ? 0 : reshaper.Yield(column);
  // As floats, two copies of one column tie, and the earlier enters.
  std::ranges::stable_sort(entrants, std::greater(),
                           [](const auto& entry) { return static_cast<float>(entry.first); });
  auto room =
      CardRecipe::kMostColumns - std::ssize(shapes) + std::ranges::count_if(shapes, &Shape::IsFlat);
  for (const auto& [yield, column] : entrants) {
    if (yield <= 0 || room <= 0 || job.Cancelled()) break;
    reshaper.Refit(column);
    if (!shapes[column].IsFlat()) --room;
  }
}

}  // namespace nsnt::card_fit
