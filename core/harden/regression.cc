#include "core/harden/regression.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

namespace nsnt::hardening {
namespace {

// The ridge, as a share of an input's variance in the node and of its variance in the table. The
// first steadies collinear inputs, and the second those that hardly vary in the node.
constexpr double kLocalRidge = 1e-6;
constexpr double kGlobalRidge = 1e-6;
// Standardised cells are cut off here, so that their products cannot overflow.
constexpr double kFarthestInput = 1e9;

// Eigen sums a product of unaligned maps from its first entry, so a dot product does not depend on
// where the vectors lie in memory.
Eigen::Map<const Eigen::VectorXd> ToRead(std::span<const double> values) {
  return {values.data(), std::ssize(values)};
}

Eigen::Map<Eigen::VectorXd> ToWrite(std::span<double> values) {
  return {values.data(), std::ssize(values)};
}

// The input that would lower the error most, and by how much.
std::pair<size_t, double> BestInput(const Covariances& left) {
  const size_t count = left.variances.size();
  std::pair<size_t, double> best = {0, 0};
  for (size_t input = 0; input < count; ++input) {
    double squares = 0;
    for (size_t at = input; at < left.with_scores.size(); at += count) {
      squares += left.with_scores[at] * left.with_scores[at];
    }
    const double variance = left.variances[input];
    if (variance > 0 && squares > best.second * variance) best = {input, squares / variance};
  }
  return best;
}

}  // namespace

Selection SelectInputs(Covariances covariances, size_t max_inputs, double least_gain) {
  // From here on, `covariances` holds what the chosen inputs leave unexplained.
  const size_t count = covariances.variances.size();
  for (double& variance : covariances.variances) {
    variance += kLocalRidge * variance + kGlobalRidge * covariances.weight;
  }
  Selection selection;
  const size_t steps = std::min(max_inputs, count);
  selection.inputs.reserve(steps);
  selection.input_loadings.reserve(steps * count);
  for (size_t step = 0; step < steps; ++step) {
    const auto [input, gain] = BestInput(covariances);
    if (gain <= least_gain) break;
    selection.inputs.push_back(input);
    selection.gain += gain;

    selection.input_loadings.resize((step + 1) * count);
    const std::span<double> loadings = std::span(selection.input_loadings).last(count);
    covariances.with_input(input, loadings);
    for (size_t earlier = 0; earlier < step; ++earlier) {
      const auto before = std::span(selection.input_loadings).subspan(earlier * count, count);
      ToWrite(loadings) -= before[input] * ToRead(before);
    }
    loadings[input] = covariances.variances[input];
    const double inverse_length = 1 / std::sqrt(loadings[input]);
    for (size_t i = 0; i < count; ++i) {
      loadings[i] *= inverse_length;
      covariances.variances[i] -= loadings[i] * loadings[i];
    }
    covariances.variances[input] = 0;
    for (size_t at = 0; at < covariances.with_scores.size(); at += count) {
      const std::span<double> with_score = std::span(covariances.with_scores).subspan(at, count);
      selection.score_loadings.push_back(with_score[input] * inverse_length);
      ToWrite(with_score) -= selection.score_loadings.back() * ToRead(loadings);
    }
  }
  return selection;
}

Scale InputScale(const Schema& schema, const Term& term) {
  if (term.IsIndicator()) return {};
  return {.center = term.fill, .scale = schema.features[term.feature].spread};
}

Design::Design(const TaughtRows& taught, RowSpan rows, std::span<const double> weights) {
  for (const double row_weight : weights) {
    weight += row_weight;
    root_weights.push_back(std::sqrt(row_weight));
  }
  for (const Term& term : taught.terms) {
    const std::vector<double>& cells = taught.table.columns[term.feature];
    const Scale scale = InputScale(taught.schema, term);
    std::vector<double> values(rows.size());
    std::ranges::transform(rows, values.begin(), [&](RowIndex row) {
      const double input = (term.Input(cells[row]) - scale.center) / scale.scale;
      return std::clamp(input, -kFarthestInput, kFarthestInput);
    });
    inputs.push_back(ToVariable(std::move(values)));
  }
}

Variable Design::ToVariable(std::vector<double> values) const {
  std::ranges::transform(values, root_weights, values.begin(), std::multiplies());
  const double mean = ToRead(values).dot(ToRead(root_weights)) / weight;
  ToWrite(values) -= mean * ToRead(root_weights);
  const double variance = ToRead(values).squaredNorm();
  return {.values = std::move(values), .mean = mean, .variance = variance};
}

Covariances Design::CovariancesWith(std::span<const Variable> targets) const {
  Covariances covariances = {.weight = weight};
  for (const Variable& input : inputs) covariances.variances.push_back(input.variance);
  for (const Variable& target : targets) {
    for (const Variable& input : inputs) {
      covariances.with_scores.push_back(ToRead(input.values).dot(ToRead(target.values)));
    }
  }
  covariances.with_input = [this](size_t input, std::span<double> out) {
    for (size_t i = 0; i < out.size(); ++i) {
      out[i] = ToRead(inputs[input].values).dot(ToRead(inputs[i].values));
    }
  };
  return covariances;
}

}  // namespace nsnt::hardening
