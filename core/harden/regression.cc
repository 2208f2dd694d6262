#include "core/harden/regression.h"

#include <algorithm>
#include <array>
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

double Dot(std::span<const double> a, std::span<const double> b) {
  std::array<double, 4> sums{};  // Independent sums, which the compiler vectorises.
  size_t i = 0;
  for (; i + sums.size() <= a.size(); i += sums.size()) {
    sums[0] += a[i] * b[i];
    sums[1] += a[i + 1] * b[i + 1];
    sums[2] += a[i + 2] * b[i + 2];
    sums[3] += a[i + 3] * b[i + 3];
  }
  for (; i < a.size(); ++i) sums[0] += a[i] * b[i];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// to -= factor * from
void Subtract(double factor, const double* from, std::span<double> to) {
  for (size_t i = 0; i < to.size(); ++i) to[i] -= factor * from[i];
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
      const double* before = &selection.input_loadings[earlier * count];
      Subtract(before[input], before, loadings);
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
      Subtract(selection.score_loadings.back(), loadings.data(), with_score);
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
  const double mean = Dot(values, root_weights) / weight;
  Subtract(mean, root_weights.data(), values);
  const double variance = Dot(values, values);
  return {.values = std::move(values), .mean = mean, .variance = variance};
}

Covariances Design::CovariancesWith(std::span<const Variable> targets) const {
  Covariances covariances = {.weight = weight};
  for (const Variable& input : inputs) covariances.variances.push_back(input.variance);
  for (const Variable& target : targets) {
    for (const Variable& input : inputs) {
      covariances.with_scores.push_back(Dot(input.values, target.values));
    }
  }
  covariances.with_input = [this](size_t input, std::span<double> out) {
    for (size_t i = 0; i < out.size(); ++i) out[i] = Dot(inputs[input].values, inputs[i].values);
  };
  return covariances;
}

}  // namespace nsnt::hardening
