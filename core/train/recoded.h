// Fitting a tree or network on a recoded table, and stating the result over the real one.
#ifndef NSNT_CORE_TRAIN_RECODED_H_
#define NSNT_CORE_TRAIN_RECODED_H_

#include <vector>

#include "core/base/job.h"
#include "core/data/recoding.h"
#include "core/train/problem.h"

namespace nsnt {

class RecodedProblem {
 public:
  // Recodes `problem` and its `data` by the model's `schema`, until this is destroyed. All three
  // must outlive it. A tree to start from has no split on ordered labels.
  RecodedProblem(const Schema& schema, Problem& problem, Dataset& data, const Job& job);
  RecodedProblem(const RecodedProblem&) = delete;
  RecodedProblem& operator=(const RecodedProblem&) = delete;
  ~RecodedProblem();

  // Makes `predictor`, which was fitted to the problem, answer real rows as it did recoded ones.
  // No sum in it reads ordered labels.
  void Restate(Predictor& predictor) const;

 private:
  void Restate(Split& split) const;
  void Restate(std::vector<Term>& terms) const;
  Tree Recoded(Tree tree) const;

  const Schema& schema_;
  Problem& problem_;
  Dataset& data_;
  Recoding recoding_;
  std::vector<Feature> features_;           // Those that `data_` had.
  std::vector<std::vector<double>> cells_;  // Likewise, for each change.
  const Tree* start_;
  Tree recoded_start_;
};

}  // namespace nsnt

#endif  // NSNT_CORE_TRAIN_RECODED_H_
