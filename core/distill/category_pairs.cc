#include "core/distill/category_pairs.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <utility>

namespace nsnt {
namespace {

uint64_t Combination(const AdditiveInput& first, const AdditiveInput& second, size_t row) {
  return uint64_t{first.binned.bins[row]} << 32 | second.binned.bins[row];
}

// How well the mean slope of each combination among the rows to fit predicts the slopes of the
// validation rows, in standard errors.
double Evidence(const AdditiveInput& first, const AdditiveInput& second, const TrainingSet& set,
                std::span<const double> slopes) {
  constexpr double kPriorRows = 10;
  absl::flat_hash_map<uint64_t, std::pair<double, double>> seen;  // Summed slopes, and rows.
  for (const RowIndex row : set.rows) {
    auto& [sum, rows] = seen[Combination(first, second, row)];
    sum += slopes[row];
    ++rows;
  }
  double products = 0;
  double squares = 0;
  for (const RowIndex row : set.validation) {
    const auto [sum, rows] = seen[Combination(first, second, row)];
    const double product = slopes[row] * sum / (rows + kPriorRows);
    products += product;
    squares += product * product;
  }
  return squares > 0 ? products / std::sqrt(squares) : 0;
}

}  // namespace

AdditiveInput CategoryPair::Bin(std::span<const AdditiveInput> inputs) const {
  BinnedFeature binned{.bins = std::vector<uint32_t>(inputs[first].binned.bins.size()),
                       .missing_bin = static_cast<uint32_t>(combinations.size())};
  for (size_t row = 0; row < binned.bins.size(); ++row) {
    const auto found = combinations.find(Combination(inputs[first], inputs[second], row));
    binned.bins[row] = found == combinations.end() ? binned.missing_bin : found->second;
  }
  return {.binned = std::move(binned)};
}

std::vector<CategoryPair> FindPairs(std::span<const AdditiveInput> inputs, const TrainingSet& set,
                                    const ScoreMatrix& scores, RowSpan all_rows,
                                    const PairSearch& search, const Job& job) {
  if (scores.width > 1) return {};  // A table for each class would mostly hold noise.
  std::vector<size_t> columns;
  for (size_t input = 0; input < inputs.size(); ++input) {
    if (!inputs[input].ordered) columns.push_back(input);
  }
  std::ranges::stable_sort(columns, std::greater(),
                           [&](size_t input) { return inputs[input].binned.missing_bin; });
  columns.resize(std::min(columns.size(), search.most_columns));

  std::vector<double> slopes(set.data.RowCount());
  for (size_t row = 0; row < slopes.size(); ++row) {
    double curvature = 0;
    set.objective.Derivatives(scores.Row(row), set.data.target[row], {&slopes[row], 1},
                              {&curvature, 1});
    slopes[row] *= set.data.weights[row];
  }
  std::vector<CategoryPair> candidates;
  for (size_t a = 0; a < columns.size(); ++a) {
    if (inputs[columns[a]].binned.missing_bin < search.least_categories) break;
    for (size_t b = a + 1; b < columns.size(); ++b) candidates.push_back({columns[a], columns[b]});
  }
  std::vector<double> evidence(candidates.size());
  job.ParallelFor(candidates.size(), [&](size_t i) {
    evidence[i] = Evidence(inputs[candidates[i].first], inputs[candidates[i].second], set, slopes);
  });
  std::multimap<double, CategoryPair, std::greater<>> ranked;
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (evidence[i] >= search.least_evidence) ranked.emplace(evidence[i], candidates[i]);
  }
  std::vector<CategoryPair> pairs;
  for (auto& [strength, pair] : ranked) {
    if (pairs.size() == search.most_pairs) break;
    for (const RowIndex row : all_rows) {
      pair.combinations.try_emplace(Combination(inputs[pair.first], inputs[pair.second], row),
                                    pair.combinations.size());
    }
    pairs.push_back(std::move(pair));
  }
  return pairs;
}

}  // namespace nsnt
