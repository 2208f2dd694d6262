#include "core/train/log_link.h"

#include <cmath>

#include "core/model/predict.h"
#include "core/tree/summary.h"

namespace nsnt {
namespace {

double MeanTarget(const Dataset& data, RowSpan rows) {
  Moments target;
  for (const RowIndex row : rows) target.Merge({data.weights[row], data.target[row]});
  return target.mean;
}

}  // namespace

void ScaleToMeanOfOne(Dataset& data, RowSpan rows) {
  const double mean = MeanTarget(data, rows);
  for (double& target : data.target) target /= mean;
}

void MatchTotal(const Dataset& data, RowSpan rows, Predictor& predictor) {
  const ScoreMatrix outputs = Answer(predictor, data.table, rows).outputs;
  Moments predicted;
  for (size_t i = 0; i < rows.size(); ++i)
    predicted.Merge({data.weights[rows[i]], outputs.values[i]});
  const double shift = std::log(MeanTarget(data, rows)) - std::log(predicted.mean);
  predictor = predictor.shape->Shifted(predictor, shift);
}

}  // namespace nsnt
