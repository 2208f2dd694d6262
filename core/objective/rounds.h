// What the methods that lower a loss round by round share.
#ifndef NSNT_CORE_OBJECTIVE_ROUNDS_H_
#define NSNT_CORE_OBJECTIVE_ROUNDS_H_

#include <limits>
#include <vector>

#include "core/objective/training_set.h"

namespace nsnt {

// The constant scores that fit the rows of `set` best. No class gets a probability of zero.
std::vector<double> ConstantScores(const TrainingSet& set);

// The weighted mean loss of the rows of `set`, where `scores` has an entry for each row of its
// data.
double MeanLoss(const TrainingSet& set, const ScoreMatrix& scores);

// Follows the loss on check rows, round by round, and says when it has stopped falling.
class EarlyStop {
 public:
  explicit EarlyStop(int patience) : patience_(patience) {}

  // Takes the loss after one more round, and returns whether it is the best so far.
  bool IsBest(double loss) {
    const bool best = loss < best_loss_ * (1 - kLeastProgress);
    if (best) best_loss_ = loss;
    rounds_since_best_ = best ? 0 : rounds_since_best_ + 1;
    return best;
  }

  bool Done() const { return rounds_since_best_ >= patience_; }

 private:
  static constexpr double kLeastProgress = 1e-4;

  int patience_;
  int rounds_since_best_ = 0;
  double best_loss_ = std::numeric_limits<double>::infinity();
};

}  // namespace nsnt

#endif  // NSNT_CORE_OBJECTIVE_ROUNDS_H_
