#include "core/train/log_link.h"

#include <cmath>
#include <memory>
#include <utility>

#include "core/model/predict.h"
#include "core/tree/summary.h"

namespace nsnt {
namespace {

double MeanTarget(const Dataset& data, RowSpan rows) {
  Moments target;
  for (const RowIndex row : rows) target.Merge({data.weights[row], data.target[row]});
  return target.mean;
}

// Keeps printed scores short, and moves a prediction by 0.005% at most. It never reverses an order.
double ToFourPlaces(double score) { return std::round(score * 1e4) / 1e4 + 0; }

}  // namespace

std::vector<double> ScaleToMeanOfOne(Dataset& data, RowSpan rows) {
  const double mean = MeanTarget(data, rows);
  std::vector<double> before = data.target;
  for (double& target : data.target) target /= mean;
  return before;
}

void MatchTotal(const Dataset& data, RowSpan rows, Predictor& predictor) {
  const ScoreMatrix outputs = Answer(predictor, data.table, rows).outputs;
  Moments predicted;
  for (size_t i = 0; i < rows.size(); ++i)
    predicted.Merge({data.weights[rows[i]], outputs.values[i]});
  const double shift = std::log(MeanTarget(data, rows)) - std::log(predicted.mean);
  if (predictor.network) {
    NetworkSpec spec = predictor.network->Spec();
    spec.output.center += shift;
    predictor.network = std::make_shared<Network>(std::move(spec));
    return;
  }
  for (Leaf& leaf : predictor.tree.leaves) {
    Formula& formula = leaf.scores[0];
    for (double* number : {&formula.intercept, &formula.lower, &formula.upper})
      *number = ToFourPlaces(*number + shift);
  }
}

}  // namespace nsnt
