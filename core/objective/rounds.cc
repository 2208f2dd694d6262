#include "core/objective/rounds.h"

#include <cstddef>
#include <utility>

namespace nsnt {

std::vector<double> ConstantScores(const TrainingSet& set) {
  constexpr double kPriorWeight = 0.5;
  const Dataset& data = set.data;
  const bool classes = set.objective.PredictsClass();
  std::vector<double> means(set.objective.OutputCount(), classes ? kPriorWeight : 0);
  double weight = kPriorWeight * set.objective.classes;
  for (const RowIndex row : set.rows) {
    weight += data.weights[row];
    means[classes ? static_cast<size_t>(data.target[row]) : 0] +=
        data.weights[row] * (classes ? 1 : data.target[row]);
  }
  for (double& mean : means) mean /= weight;
  return set.objective.ToScores(std::move(means));
}

double MeanLoss(const TrainingSet& set, const ScoreMatrix& scores) {
  double loss = 0;
  double weight = 0;
  for (const RowIndex row : set.rows) {
    loss += set.data.weights[row] * set.objective.Loss(scores.Row(row), set.data.target[row]);
    weight += set.data.weights[row];
  }
  return loss / weight;
}

}  // namespace nsnt
