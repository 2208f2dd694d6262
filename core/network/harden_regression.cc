#include "core/network/harden_regression.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace nsnt {
namespace {

// The ridge, as a share of an input's variance in the node and of its variance in the table. The
// first steadies collinear inputs, and the second those that hardly vary in the node.
constexpr double kLocalRidge = 1e-6;
constexpr double kGlobalRidge = 1e-6;
// Standardised cells are cut off here, so that their products cannot overflow.
constexpr double kFarthestInput = 1e9;

constexpr size_t kLeafSampleRows = 4096;
// A term must explain this share of its leaf's variance.
constexpr double kLeastTermShare = 1e-4;
// Rounding a number may move the formula by this share of its typical error...
constexpr double kRoundingShare = 0.05;
// ...or of this much of the scores' range, where it has next to none.
constexpr double kLeastError = 1e-4;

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

Scale InputScale(const Schema& schema, const Term& term) {
  if (term.kind != Term::Kind::kValue) return {};
  return {.center = term.fill, .scale = schema.features[term.feature].spread};
}

template <typename ValueOfRow>
Variable MakeVariable(const Design& design, const ValueOfRow& value_of_row) {
  Variable variable = {.values = std::vector<double>(design.rows.size())};
  for (size_t i = 0; i < design.rows.size(); ++i) {
    variable.values[i] = value_of_row(design.rows[i]) * design.root_weights[i];
  }
  variable.mean = Dot(variable.values, design.root_weights) / design.weight;
  Subtract(variable.mean, design.root_weights.data(), variable.values);
  variable.variance = Dot(variable.values, variable.values);
  return variable;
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

// Solves for the coefficients from the last chosen to the first. Each is rounded as it is found, so
// that the earlier ones make up for its rounding. `tolerance` is in standardised scores.
Formula RoundedFormula(const Lessons& lessons, const Design& design, const Selection& selection,
                       double mean_score, double tolerance) {
  const Scale& output = lessons.score_scale;
  std::vector<double> unexplained = selection.score_loadings;
  Formula formula = {.intercept = output.center + output.scale * mean_score};
  for (size_t step = selection.inputs.size(); step-- > 0;) {
    const size_t input = selection.inputs[step];
    const auto loading = [&](size_t of_step) {
      return selection.input_loadings[of_step * design.inputs.size() + input];
    };
    Term term = lessons.terms[input];
    const Scale scale = InputScale(lessons.schema, term);
    const double to_units = output.scale / scale.scale;
    const double slack = tolerance * std::sqrt(design.weight) / loading(step);
    term.coefficient =
        ShortDecimalNear(unexplained[step] / loading(step) * to_units, slack * to_units);
    const double at_mean =
        term.coefficient * (scale.center + scale.scale * design.inputs[input].mean);
    if (term.coefficient == 0 || !std::isfinite(formula.intercept - at_mean)) continue;
    for (size_t earlier = 0; earlier < step; ++earlier) {
      unexplained[earlier] -= loading(earlier) * term.coefficient / to_units;
    }
    formula.intercept -= at_mean;
    formula.terms.insert(formula.terms.begin(), term);
  }
  formula.intercept = ShortDecimalNear(formula.intercept, tolerance * output.scale);
  return formula;
}

void Clamp(const Lessons& lessons, RowSpan rows, size_t score, double tolerance, Formula& formula) {
  const auto value = [&](RowIndex row) { return lessons.scores.Row(row)[score]; };
  const auto [lowest, highest] = std::ranges::minmax(rows, {}, value);
  const Scale& output = lessons.score_scale;
  const auto bound = [&](RowIndex row) {
    return ShortDecimalNear(output.center + output.scale * value(row), tolerance * output.scale);
  };
  formula.lower = bound(lowest);
  formula.upper = std::max(formula.lower, bound(highest));
}

// The mean of what `term` multiplies over the real ones among `rows`.
double MeanInput(const Lessons& lessons, RowSpan rows, const Term& term) {
  const auto real = std::ranges::count_if(rows, [&](RowIndex row) { return lessons.IsReal(row); });
  double mean = 0;
  for (const RowIndex row : rows) {
    if (lessons.IsReal(row)) mean += term.Input(lessons.table.columns[term.feature][row]) / real;
  }
  return mean;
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

Design::Design(const Lessons& lessons, RowSpan node_rows, size_t max_rows)
    : rows(EvenSample(node_rows, max_rows)) {
  for (const RowIndex row : rows) {
    weight += lessons.weights[row];
    root_weights.push_back(std::sqrt(lessons.weights[row]));
  }
  for (const Term& term : lessons.terms) {
    const std::vector<double>& cells = lessons.table.columns[term.feature];
    const Scale scale = InputScale(lessons.schema, term);
    inputs.push_back(MakeVariable(*this, [&](RowIndex row) {
      const double input = (term.Input(cells[row]) - scale.center) / scale.scale;
      return std::clamp(input, -kFarthestInput, kFarthestInput);
    }));
  }
  for (size_t score = 0; score < lessons.scores.width; ++score) {
    scores.push_back(
        MakeVariable(*this, [&](RowIndex row) { return lessons.scores.Row(row)[score]; }));
  }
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

Leaf FitLeaf(const Lessons& lessons, RowSpan rows, int max_terms) {
  const Design design(lessons, rows, kLeafSampleRows);
  Leaf leaf;
  for (size_t score = 0; score < design.scores.size(); ++score) {
    const Variable& target = design.scores[score];
    const Selection selection = SelectInputs(design.CovariancesWith({&target, 1}), max_terms,
                                             kLeastTermShare * target.variance);
    const double error = std::sqrt(std::max(0.0, target.variance - selection.gain) / design.weight);
    const double tolerance = kRoundingShare * std::max(error, kLeastError);
    Formula formula = RoundedFormula(lessons, design, selection, target.mean, tolerance);
    if (!formula.terms.empty()) Clamp(lessons, rows, score, tolerance, formula);
    for (Term& term : formula.terms) term.mean = MeanInput(lessons, rows, term);
    leaf.scores.push_back(std::move(formula));
  }
  return leaf;
}

}  // namespace nsnt
