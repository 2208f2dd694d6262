// Ridge regression with forward selection, which scores a hardened tree's splits and fits its
// formulas.
#ifndef NSNT_CORE_HARDEN_REGRESSION_H_
#define NSNT_CORE_HARDEN_REGRESSION_H_

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "core/data/table.h"
#include "core/harden/taught_rows.h"
#include "core/tree/tree.h"

namespace nsnt::hardening {

// Weighted sums of products, about the means, of some inputs and scores.
struct Covariances {
  double weight = 0;
  std::vector<double> variances;    // Of each input.
  std::vector<double> with_scores;  // For each score in turn, with each input.
  // Writes those of one input with each input. Asked only for the chosen few.
  std::function<void(size_t input, std::span<double> out)> with_input;
};

// The inputs that forward selection chose, and the Cholesky factor of their covariances.
struct Selection {
  std::vector<size_t> inputs;
  double gain = 0;  // The drop in squared error, over all scores.
  // For each step in turn: every input's, and every score's, share of the direction that it added.
  std::vector<double> input_loadings;
  std::vector<double> score_loadings;
};

// Adds the input that lowers the squared error most, while that is by more than `least_gain`.
// All scores share the inputs.
Selection SelectInputs(Covariances covariances, size_t max_inputs, double least_gain);

// A standardised variable over some rows, less its mean and times the root of each row's weight, so
// that a dot product is a covariance.
struct Variable {
  std::vector<double> values;
  double mean = 0;
  double variance = 0;
};

// How a term's input is standardised.
Scale InputScale(const Schema& schema, const Term& term);

// The inputs of a weighted regression on some rows of `taught`.
struct Design {
  // `weights` has an entry for each of `rows`, which is not empty.
  Design(const TaughtRows& taught, RowSpan rows, std::span<const double> weights);

  // `values` has an entry for each row.
  Variable ToVariable(std::vector<double> values) const;

  // The result refers to this design.
  Covariances CovariancesWith(std::span<const Variable> targets) const;

  double weight = 0;
  std::vector<double> root_weights;
  std::vector<Variable> inputs;  // For each of the taught rows' terms.
};

}  // namespace nsnt::hardening

#endif  // NSNT_CORE_HARDEN_REGRESSION_H_
