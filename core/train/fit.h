// The kinds of training. Each gives a tree whose leaves are numbered from left to right.
#ifndef NSNT_CORE_TRAIN_FIT_H_
#define NSNT_CORE_TRAIN_FIT_H_

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/train/problem.h"

namespace nsnt {

// An axis-aligned tree, pruned and made honest as the options ask.
absl::StatusOr<Fit> FitCart(const Problem& problem, const Job& job);

// An oblique tree (OCART), pruned and made honest as the options ask.
absl::StatusOr<Fit> FitOblique(const Problem& problem, const Job& job);

// A tree of treatment effects.
absl::StatusOr<Fit> FitCausal(const Problem& problem, const Job& job);

// A tree and the fine-tuned network grown from it. With `options.exact`, the size options are left
// for FitExactTree.
absl::StatusOr<Fit> FitNeuralTree(const Problem& problem, const Job& job);

// Curves and a small tree, with only the parts that the rows support.
absl::StatusOr<Fit> FitScorecard(const Problem& problem, const Job& job);

// A tree with a formula in each leaf that imitates `network`, which FitNeuralTree gave.
absl::StatusOr<Fit> FitExactTree(const Problem& problem, const Predictor& network, const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_TRAIN_FIT_H_
