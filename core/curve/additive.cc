#include "core/curve/additive.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/base/status_macros.h"
#include "core/objective/rounds.h"

namespace nsnt {
namespace {

// Keeps a step finite where the loss is nearly flat, as among rows of one class.
constexpr double kLeastCurvature = 1;
constexpr double kLeastRidge = 0.3;
constexpr double kMostRidge = 1e7;

// The weighted derivatives of the loss, of one row or summed over several.
struct Pull {
  double slope = 0;
  double curvature = 0;

  Pull operator+(const Pull& other) const {
    return {slope + other.slope, curvature + other.curvature};
  }
  void operator+=(const Pull& other) { *this = *this + other; }
  Pull operator-(const Pull& other) const {
    return {slope - other.slope, curvature - other.curvature};
  }
  double Step() const { return -slope / (curvature + kLeastCurvature); }
  double Gain() const { return -slope * Step(); }
};

// The step for each bin of a number, the last of which holds the missing cells.
std::vector<double> PiecewiseStep(std::span<const Pull> bins, double noise_gain) {
  std::vector<Pull> before = {{}};  // The sums up to each bin.
  for (const Pull& bin : bins) before.push_back(before.back() + bin);
  const auto gain_of = [&](size_t first, size_t end) {
    return (before[end] - before[first]).Gain();
  };
  std::vector<size_t> ends = {0, bins.size() - 1};
  for (int cut = 0; cut < 2; ++cut) {
    std::pair<double, size_t> best = {0, 0};
    for (size_t piece = 1; piece < ends.size(); ++piece) {
      const double whole = gain_of(ends[piece - 1], ends[piece]);
      for (size_t at = ends[piece - 1] + 1; at < ends[piece]; ++at) {
        const double gain = gain_of(ends[piece - 1], at) + gain_of(at, ends[piece]) - whole;
        if (gain > best.first) best = {gain, at};
      }
    }
    if (best.second > 0) ends.insert(std::ranges::lower_bound(ends, best.second), best.second);
  }
  ends.push_back(bins.size());

  double gain = 0;
  for (size_t piece = 1; piece < ends.size(); ++piece)
    gain += gain_of(ends[piece - 1], ends[piece]);
  std::vector<double> steps(bins.size());
  for (size_t piece = 1; gain > noise_gain && piece < ends.size(); ++piece) {
    std::fill(steps.begin() + ends[piece - 1], steps.begin() + ends[piece],
              (1 - noise_gain / gain) * (before[ends[piece]] - before[ends[piece - 1]]).Step());
  }
  return steps;
}

// The way from each category's value to its ridge estimate. It first moves `ridge` toward the
// noise's variance over that of the categories' effects, by MacKay's update.
std::vector<double> RidgeStep(std::span<const Pull> bins, std::span<const double> values,
                              double variance, double& ridge) {
  const auto estimate = [&](size_t bin) {
    return (bins[bin].curvature * values[bin] - bins[bin].slope) / (bins[bin].curvature + ridge);
  };
  double freedom = 0;
  double squares = 0;
  for (size_t bin = 0; bin < bins.size(); ++bin) {
    freedom += bins[bin].curvature / (bins[bin].curvature + ridge);
    squares += estimate(bin) * estimate(bin);
  }
  if (squares > 0) ridge = std::clamp(variance * freedom / squares, kLeastRidge, kMostRidge);
  std::vector<double> steps(bins.size());
  for (size_t bin = 0; bin < bins.size(); ++bin) steps[bin] = estimate(bin) - values[bin];
  return steps;
}

class AdditiveFitter {
 public:
  AdditiveFitter(std::span<const AdditiveInput> inputs, const TrainingSet& set,
                 const AdditiveSettings& settings)
      : inputs_(inputs), set_(set), settings_(settings), model_{.constant = ConstantScores(set)} {
    constexpr double kFirstRidge = 5;
    const size_t width = model_.constant.size();
    for (const AdditiveInput& input : inputs) {
      model_.tables.emplace_back(input.binned.missing_bin + 1, width);
    }
    ridges_.assign(inputs.size() * width, kFirstRidge);
    model_.noise_rows = {inputs.size(), width};
    scores_ = model_.Scores(inputs, set.data.RowCount());
    pulls_.assign(width, std::vector<Pull>(set.data.RowCount()));
  }

  const AdditiveModel& Model() const { return model_; }
  double CheckLoss() const { return MeanLoss(set_.On(set_.validation), scores_); }

  // Within a round the loss is taken as quadratic, which spares its exponentials.
  void Round() {
    ++model_.rounds;
    const double variance = Differentiate();
    for (size_t score = 0; score < scores_.width && !inputs_.empty(); ++score) {
      std::vector<Pull> sums(model_.tables[0].RowCount());
      for (const RowIndex row : set_.rows) sums[inputs_[0].binned.bins[row]] += pulls_[score][row];
      for (size_t input = 0; input < inputs_.size(); ++input) {
        sums = MoveRows(input, score, Step(input, score, sums, variance));
      }
    }
  }

 private:
  // Sets `pulls_`, and returns the variance of a slope for each unit of curvature.
  double Differentiate() {
    std::vector<double> slopes(scores_.width);
    std::vector<double> curvatures(scores_.width);
    double squares = 0;
    double curvature = 0;
    for (const RowIndex row : set_.rows) {
      set_.objective.Derivatives(scores_.Row(row), set_.data.target[row], slopes, curvatures);
      const double weight = set_.data.weights[row];
      for (size_t score = 0; score < scores_.width; ++score) {
        const Pull pull = pulls_[score][row] = {weight * slopes[score], weight * curvatures[score]};
        squares += pull.slope * pull.slope;
        curvature += pull.curvature;
      }
    }
    return curvature > 0 ? squares / curvature : 0;
  }

  // Moves the table of `input`, whose bins have these `sums`, and returns each bin's step.
  std::vector<double> Step(size_t input, size_t score, const std::vector<Pull>& sums,
                           double variance) {
    ScoreMatrix& table = model_.tables[input];
    std::vector<double> values(sums.size());
    for (size_t bin = 0; bin < values.size(); ++bin) values[bin] = table.Row(bin)[score];

    const bool ordered = inputs_[input].ordered;
    double& ridge = ridges_[input * scores_.width + score];
    std::vector<double> steps = ordered ? PiecewiseStep(sums, settings_.noise_price * variance)
                                        : RidgeStep(sums, values, variance, ridge);
    const double curvature =
        std::accumulate(sums.begin(), sums.end(), Pull()).curvature + kLeastCurvature;
    model_.noise_rows.Row(input)[score] = ridge / curvature * static_cast<double>(set_.rows.size());
    const double longest = set_.objective.LongestStep();
    for (size_t bin = 0; bin < steps.size(); ++bin) {
      steps[bin] = std::clamp(steps[bin], -longest, longest);
      steps[bin] *= ordered ? settings_.number_rate : settings_.category_rate;
      table.Row(bin)[score] += steps[bin];
    }
    return steps;
  }

  // Moves each row by the step of its bin of `input`. In the same pass, it sums the pulls in each
  // bin of the next input.
  std::vector<Pull> MoveRows(size_t input, size_t score, const std::vector<double>& steps) {
    const size_t next = (input + 1) % inputs_.size();
    const uint32_t* const bins = inputs_[input].binned.bins.data();
    const uint32_t* const next_bins = inputs_[next].binned.bins.data();
    double* const scores = &scores_.values[score];
    Pull* const pulls = pulls_[score].data();
    const size_t width = scores_.width;
    std::vector<Pull> sums(model_.tables[next].RowCount());
    for (const RowIndex row : set_.rows) {
      const double step = steps[bins[row]];
      scores[row * width] += step;
      Pull pull = pulls[row];
      pulls[row].slope = pull.slope += pull.curvature * step;
      sums[next_bins[row]] += pull;
    }
    for (const RowIndex row : set_.validation) scores[row * width] += steps[bins[row]];
    return sums;
  }

  std::span<const AdditiveInput> inputs_;
  const TrainingSet& set_;
  const AdditiveSettings& settings_;
  AdditiveModel model_;
  std::vector<double> ridges_;            // For each input and score.
  ScoreMatrix scores_;                    // For each row of the data; kept up for those of the set.
  std::vector<std::vector<Pull>> pulls_;  // For each score and row.
};

}  // namespace

ScoreMatrix AdditiveModel::Scores(std::span<const AdditiveInput> inputs, size_t rows) const {
  ScoreMatrix scores(rows, constant.size());
  for (size_t row = 0; row < rows; ++row) std::ranges::copy(constant, scores.Row(row).begin());
  for (size_t input = 0; input < tables.size(); ++input) {
    for (size_t row = 0; row < rows; ++row) {
      const std::span<const double> entry = tables[input].Row(inputs[input].binned.bins[row]);
      for (size_t score = 0; score < scores.width; ++score) scores.Row(row)[score] += entry[score];
    }
  }
  return scores;
}

absl::StatusOr<AdditiveModel> FitAdditive(std::span<const AdditiveInput> inputs,
                                          const TrainingSet& set, const AdditiveSettings& settings,
                                          const Job& job) {
  AdditiveFitter fitter(inputs, set, settings);
  AdditiveModel best = fitter.Model();
  EarlyStop stop(settings.patience);
  for (int round = 0; round < settings.most_rounds && !stop.Done(); ++round) {
    NSNT_RETURN_IF_ERROR(job.Check());
    fitter.Round();
    if (set.validation.empty() || stop.IsBest(fitter.CheckLoss())) best = fitter.Model();
  }
  return best;
}

}  // namespace nsnt
