#include "core/harden/leaf.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "core/base/decimal.h"
#include "core/base/status_macros.h"
#include "core/harden/regression.h"

namespace nsnt::hardening {
namespace {

// A leaf is fitted to a sample of its rows, which shrinks as scores and terms multiply.
constexpr size_t kMostSampleRows = 4096;
constexpr size_t kLeastSampleRows = 256;
constexpr size_t kMostSampleProducts = 4'000'000;

// A term must explain this share of its leaf's variance.
constexpr double kLeastTermShare = 1e-4;
// Rounding a number may move the formula by this share of its typical error...
constexpr double kRoundingShare = 0.05;
// ...or of this much of the scores' range, where it has next to none.
constexpr double kLeastError = 1e-4;

// Among many classes: passes of Newton's method, and the weight that the scores' squared error
// keeps beside the probabilities' divergence.
constexpr int kNewtonPasses = 2;
constexpr double kScoreErrorWeight = 0.01;

// Solves for the coefficients from the last chosen to the first. Each is rounded as it is found, so
// that the earlier ones make up for its rounding. `tolerance` is in standardised scores.
Formula RoundedFormula(const TaughtRows& taught, const Design& design, const Selection& selection,
                       double mean_score, double tolerance) {
  const Scale& output = taught.score_scale;
  std::vector<double> unexplained = selection.score_loadings;
  Formula formula = {.intercept = output.center + output.scale * mean_score};
  for (size_t step = selection.inputs.size(); step-- > 0;) {
    const size_t input = selection.inputs[step];
    const auto loading = [&](size_t of_step) {
      return selection.input_loadings[of_step * design.inputs.size() + input];
    };
    Term term = taught.terms[input];
    const Scale scale = InputScale(taught.schema, term);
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

// The mean of what `term` multiplies over the real ones among `rows`.
double MeanInput(const TaughtRows& taught, RowSpan rows, const Term& term) {
  const auto real = std::ranges::count_if(rows, [&](RowIndex row) { return taught.IsReal(row); });
  double mean = 0;
  for (const RowIndex row : rows) {
    if (taught.IsReal(row)) mean += term.Input(taught.table.columns[term.feature][row]) / real;
  }
  return mean;
}

class LeafFitter {
 public:
  LeafFitter(const TaughtRows& taught, RowSpan rows, int max_terms)
      : taught_(taught), rows_(rows), max_terms_(max_terms) {
    const size_t products = taught.scores.width * std::max<size_t>(1, taught.terms.size());
    sample_ = EvenSample(
        rows, std::clamp(kMostSampleProducts / products, kLeastSampleRows, kMostSampleRows));
  }

  absl::StatusOr<Leaf> ImitateScores(const Job& job) const {
    const Design design(taught_, sample_, taught_.WeightsOf(sample_));
    Leaf leaf;
    for (size_t score = 0; score < taught_.scores.width; ++score) {
      NSNT_RETURN_IF_ERROR(job.Check());
      leaf.scores.push_back(Fit(design, taught_.ScoresOf(sample_, score), score));
    }
    return leaf;
  }

  // Among many classes most scores are too low to matter, yet squared error spends terms on them.
  // This refits one class at a time to the teacher's probabilities, by reweighted least squares.
  absl::Status ImitateProbabilities(Leaf& leaf, const Job& job) const {
    const size_t classes = leaf.scores.size();
    const Scale& output = taught_.score_scale;
    ScoreMatrix wanted(sample_.size(), classes);
    ScoreMatrix scores(sample_.size(), classes);
    for (size_t i = 0; i < sample_.size(); ++i) {
      std::ranges::transform(taught_.scores.Row(sample_[i]), scores.Row(i).begin(),
                             [&](double score) { return score * output.scale; });
      taught_.objective.ToOutputs(scores.Row(i), wanted.Row(i));
    }
    // Each row's sum of exp(score), less the teacher's top score so that it cannot overflow.
    std::vector<double> tops(sample_.size());
    std::vector<double> totals(sample_.size());
    const auto odds = [&](size_t i, size_t score) {
      constexpr double kWidestMargin = 15;
      return std::exp(std::clamp(scores.Row(i)[score] - tops[i], -kWidestMargin, kWidestMargin));
    };
    for (size_t i = 0; i < sample_.size(); ++i) {
      tops[i] = output.center + std::ranges::max(scores.Row(i));
      for (size_t score = 0; score < classes; ++score) {
        scores.Row(i)[score] = leaf.scores[score].Evaluate(taught_.table.Row(sample_[i]));
        totals[i] += odds(i, score);
      }
    }
    for (size_t step = 0; step < kNewtonPasses * classes; ++step) {
      NSNT_RETURN_IF_ERROR(job.Check());
      const size_t score = step % classes;
      std::vector<double> weights = taught_.WeightsOf(sample_);
      std::vector<double> targets = taught_.ScoresOf(sample_, score);
      for (size_t i = 0; i < sample_.size(); ++i) {
        const double chance = std::clamp(odds(i, score) / totals[i], 0.0, 1.0);
        const double now = (scores.Row(i)[score] - output.center) / output.scale;
        const double slope =
            (wanted.Row(i)[score] - chance) / output.scale + kScoreErrorWeight * (targets[i] - now);
        const double curvature = chance * (1 - chance) + kScoreErrorWeight;
        targets[i] = now + slope / curvature;
        weights[i] *= curvature;
      }
      leaf.scores[score] = Fit(Design(taught_, sample_, weights), std::move(targets), score);
      for (size_t i = 0; i < sample_.size(); ++i) {
        totals[i] -= odds(i, score);
        scores.Row(i)[score] = leaf.scores[score].Evaluate(taught_.table.Row(sample_[i]));
        totals[i] += odds(i, score);
      }
    }
    return absl::OkStatus();
  }

 private:
  // `targets` are standardised as the taught rows' scores are.
  Formula Fit(const Design& design, std::vector<double> targets, size_t score) const {
    const Variable target = design.ToVariable(std::move(targets));
    const Selection selection = SelectInputs(design.CovariancesWith({&target, 1}), max_terms_,
                                             kLeastTermShare * target.variance);
    const double error = std::sqrt(std::max(0.0, target.variance - selection.gain) / design.weight);
    const double tolerance = kRoundingShare * std::max(error, kLeastError);
    Formula formula = RoundedFormula(taught_, design, selection, target.mean, tolerance);
    if (formula.terms.empty()) return formula;

    const Scale& output = taught_.score_scale;
    const auto bound = [&](double value) {
      return ShortDecimalNear(output.center + output.scale * value, tolerance * output.scale);
    };
    const auto [lowest, highest] = std::ranges::minmax(taught_.ScoresOf(rows_, score));
    formula.lower = bound(lowest);
    formula.upper = std::max(formula.lower, bound(highest));
    return formula;
  }

  const TaughtRows& taught_;
  RowSpan rows_;
  int max_terms_;
  RowList sample_;
};

}  // namespace

absl::StatusOr<Leaf> FitLeaf(const TaughtRows& taught, RowSpan rows, int max_terms,
                             const Job& job) {
  const LeafFitter fitter(taught, rows, max_terms);
  NSNT_ASSIGN_OR_RETURN(Leaf leaf, fitter.ImitateScores(job));
  if (leaf.scores.size() > 1) NSNT_RETURN_IF_ERROR(fitter.ImitateProbabilities(leaf, job));
  for (Formula& formula : leaf.scores) {
    for (Term& term : formula.terms) term.mean = MeanInput(taught, rows, term);
  }
  return leaf;
}

}  // namespace nsnt::hardening
