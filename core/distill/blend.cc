#include "core/distill/blend.h"

#include <Eigen/Core>
#include <utility>

namespace nsnt {

Blend ChooseBlend(const TrainingSet& set, const std::vector<ScoreMatrix>& outputs) {
  constexpr int kVotes = 16;
  // A choice made on few rows, or swayed by a few, is mostly noise. So each candidate starts with
  // this many votes times the relative variance of the even blend's mean loss.
  constexpr double kPriorVotes = 200;
  // A candidate that trails the best by this many standard errors starts with none.
  constexpr double kClearlyWorse = 3;
  // Keeps one row that a forest calls impossible from deciding the blend.
  constexpr double kLeastProbability = 1e-4;

  const Dataset& data = set.data;
  const RowSpan rows = set.rows;
  const bool deviance = set.objective.link == Link::kLog;

  // For each row and candidate, the probability of the true class, the error, or for a deviance the
  // number.
  const bool classes = data.schema.IsClassification();
  Eigen::MatrixXd merits(rows.size(), outputs.size());
  Eigen::ArrayXd row_weights(rows.size());
  for (Eigen::Index i = 0; i < merits.rows(); ++i) {
    const double target = data.target[rows[i]];
    row_weights[i] = data.weights[rows[i]];
    for (Eigen::Index candidate = 0; candidate < merits.cols(); ++candidate) {
      const std::span<const double> output = outputs[candidate].Row(i);
      merits(i, candidate) = classes    ? output[static_cast<size_t>(target)]
                             : deviance ? output[0]
                                        : output[0] - target;
    }
  }
  row_weights /= row_weights.sum();
  const auto row_losses = [&](const Eigen::VectorXd& votes) -> Eigen::ArrayXd {
    const Eigen::ArrayXd merit = merits * votes / votes.sum();
    if (classes) return -row_weights * merit.max(kLeastProbability).log();
    if (!deviance) return row_weights * merit.square();
    Eigen::ArrayXd losses = merit.max(kLeastProbability);
    for (Eigen::Index i = 0; i < losses.size(); ++i) {
      losses[i] = row_weights[i] * set.objective.Deviance(data.target[rows[i]], losses[i]);
    }
    return losses;
  };
  const auto loss_of = [&](const Eigen::VectorXd& votes) { return row_losses(votes).sum(); };

  const Eigen::Index count = merits.cols();
  const Eigen::ArrayXd even = row_losses(Eigen::VectorXd::Ones(count));
  const double variance = even.sum() > 0 ? ((even - even.mean()) / even.sum()).square().sum() : 0;
  Eigen::VectorXd votes = Eigen::VectorXd::Constant(count, kPriorVotes * variance);
  Eigen::VectorXd losses(count);
  const auto alone = [&](Eigen::Index i) { return row_losses(Eigen::VectorXd::Unit(count, i)); };
  for (Eigen::Index i = 0; i < count; ++i) losses[i] = alone(i).sum();
  std::vector<double> losses_alone(losses.begin(), losses.end());
  const Eigen::ArrayXd of_best = alone(std::ranges::min_element(losses) - losses.begin());
  for (Eigen::Index i = 0; i < count; ++i) {
    const Eigen::ArrayXd excess = alone(i) - of_best;
    if (excess.sum() > kClearlyWorse * (excess - excess.mean()).matrix().norm()) votes[i] = 0;
  }
  for (int vote = 0; vote < kVotes; ++vote) {
    for (Eigen::Index i = 0; i < count; ++i)
      losses[i] = loss_of(votes + Eigen::VectorXd::Unit(count, i));
    Eigen::Index best = 0;
    losses.minCoeff(&best);
    ++votes[best];
  }
  votes = (votes.array() < 0.5).select(0, votes);  // Not worth the cost of asking.
  votes /= votes.sum();
  return {.weights = {votes.begin(), votes.end()},
          .loss = loss_of(votes),
          .noise = variance,
          .losses_alone = std::move(losses_alone)};
}

}  // namespace nsnt
