#include "core/distill/booster.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/status_macros.h"
#include "core/distill/boost_finder.h"
#include "core/objective/rounds.h"

namespace nsnt {
namespace {

// Each column's bins for some rows, block after block.
class ByteBlocks {
 public:
  ByteBlocks(std::span<const ByteColumn> bytes, RowSpan rows)
      : rows_(rows.size()),
        columns_(bytes.size()),
        blocks_((rows_ + kByteBlockRows - 1) / kByteBlockRows * columns_) {
    for (size_t column = 0; column < columns_; ++column) {
      for (size_t i = 0; i < rows_; ++i) {
        blocks_[i / kByteBlockRows * columns_ + column].rows[i % kByteBlockRows] =
            bytes[column].bins[rows[i]];
      }
    }
  }

  // Adds each of `trees` to `scores`, which has an entry for each of the rows.
  void Add(std::span<const BoostedTree> trees, ScoreMatrix& scores) const {
    for (size_t first = 0; first < rows_; first += kByteBlockRows) {
      const size_t count = std::min(kByteBlockRows, rows_ - first);
      for (const BoostedTree& tree : trees) {
        const ByteBlock leaves = tree.Leaves(&blocks_[first / kByteBlockRows * columns_]);
        double* const sums = &scores.Row(first)[tree.score];
        const double* const values = tree.values.data();
#pragma GCC unroll 4
        for (size_t i = 0; i < count; ++i) sums[i * scores.width] += values[leaves.rows[i]];
      }
    }
  }

 private:
  size_t rows_;
  size_t columns_;
  std::vector<ByteBlock> blocks_;
};

RowList DrawRows(RowSpan rows, double share, Random& random) {
  RowList drawn(rows.size());
  size_t count = 0;
  for (const RowIndex row : rows) {
    drawn[count] = row;
    count += random.Uniform() < share ? 1 : 0;
  }
  drawn.resize(count);
  return drawn;
}

// For each score, the weighted derivatives of the loss at each of the rows of `set`.
void Differentiate(const TrainingSet& set, const ScoreMatrix& scores,
                   std::vector<std::vector<BoostFinder::Sums>>& derivatives) {
  std::vector<double> slopes(scores.width);
  std::vector<double> curvatures(scores.width);
  for (const RowIndex row : set.rows) {
    set.objective.Derivatives(scores.Row(row), set.data.target[row], slopes, curvatures);
    const double weight = set.data.weights[row];
    for (size_t score = 0; score < scores.width; ++score) {
      derivatives[score][row] = {static_cast<float>(weight * slopes[score]),
                                 static_cast<float>(weight * curvatures[score]), 1, 0};
    }
  }
}

}  // namespace

absl::StatusOr<Booster> Booster::Fit(const CodedRows& coded, const TrainingSet& set,
                                     const BoostSettings& settings, Random random, const Job& job) {
  Booster booster;
  if (!settings.from_curves) booster.constant_ = ConstantScores(set);
  const RowList all = AllRows(set.data.RowCount());
  const ByteBlocks blocks(coded.bytes, all);
  ScoreMatrix scores = booster.Scores(coded, all);
  std::vector derivatives(scores.width, std::vector<BoostFinder::Sums>(all.size()));
  std::vector<BoostFinder::Sums> of_one_score(all.size());
  BoostFinder finder(coded.bytes, of_one_score, settings.ridge);
  RowList columns = AllRows(coded.bytes.size());
  const auto drawn_columns = static_cast<size_t>(std::ceil(settings.column_share * columns.size()));
  const GrowthLimits limits{.max_leaves = settings.leaves, .min_leaf_rows = settings.min_leaf_rows};

  std::vector<BoostedTree>& trees = booster.trees_;
  size_t best_count = 0;
  EarlyStop stop(settings.patience);
  const auto is_best = [&] {
    return set.validation.empty() || stop.IsBest(MeanLoss(set.On(set.validation), scores));
  };
  const double longest = settings.rate * set.objective.LongestStep();
  is_best();
  while (std::ssize(trees) < settings.most_trees && !stop.Done()) {
    const RowList rows = DrawRows(set.rows, settings.row_share, random);
    Differentiate(set.On(rows), scores, derivatives);
    for (size_t score = 0; score < scores.width; ++score) {
      of_one_score.swap(derivatives[score]);
      random.Shuffle(columns);
      finder.Begin(RowSpan(columns).first(drawn_columns));
      NSNT_RETURN_IF_ERROR(Grow(set.data.table, rows, finder, limits, job).status());
      trees.emplace_back(finder.Finish(settings.rate)).score = score;
      for (double& value : trees.back().values) value = std::clamp(value, -longest, longest);
    }
    blocks.Add(std::span(trees).last(scores.width), scores);
    if (is_best()) best_count = trees.size();
  }
  trees.resize(best_count);
  return booster;
}

ScoreMatrix Booster::Scores(const CodedRows& coded, RowSpan rows) const {
  ScoreMatrix scores(rows.size(), coded.curve_scores.width);
  for (size_t i = 0; i < rows.size(); ++i) {
    std::ranges::copy(constant_.empty() ? coded.curve_scores.Row(rows[i]) : std::span(constant_),
                      scores.Row(i).begin());
  }
  ByteBlocks(coded.bytes, rows).Add(trees_, scores);
  return scores;
}

}  // namespace nsnt
