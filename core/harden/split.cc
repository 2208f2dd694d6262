#include "core/harden/split.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>
#include <utility>

#include "core/harden/regression.h"

namespace nsnt::hardening {
namespace {

// Columns a power of two apart would compete for the same lines of the cache.
constexpr size_t kColumnPadding = 8;
// A child picks its terms from those of its parent, this many runners-up, and the split's feature.
constexpr size_t kSpareTerms = 6;
constexpr size_t kMostSearchTerms = 16;
constexpr size_t kMostSearchScores = 32;
// Every feature is tried at a few cuts, and the best few at many.
constexpr size_t kCoarseCuts = 7;
constexpr size_t kFineCuts = 48;
constexpr size_t kFinalists = 3;
// A smaller mean gain, in squared shares of the scores' range, is rounding error.
constexpr double kLeastGain = 1e-10;

// Sums of products of the columns of some rows. The columns are the root of the weight, then the
// inputs, then the scores.
class ProductSums {
 public:
  ProductSums(size_t inputs, size_t scores)
      : inputs_(inputs),
        scores_(scores),
        sums_(Eigen::MatrixXd::Zero(1 + inputs + scores, 1 + inputs)) {}

  // A matrix product would sum in an order that depends on the size of the CPU's cache. These
  // matrix-vector products do not, and are faster at this size.
  void Add(const Eigen::Ref<const Eigen::MatrixXd>& rows) {
    for (Eigen::Index a = 0; a < sums_.cols(); ++a) {
      const Eigen::Index rest = sums_.rows() - a;
      sums_.col(a).tail(rest).noalias() += rows.rightCols(rest).transpose() * rows.col(a);
    }
  }

  // Those of the rows in `whole` but not in this.
  ProductSums RestOf(const ProductSums& whole) const {
    ProductSums rest = whole;
    rest.sums_ -= sums_;
    return rest;
  }

  // The squared error that the means and `max_terms` terms remove.
  double Explained(size_t max_terms) const {
    const double weight = Sum(0, 0);
    if (weight <= 0) return 0;
    const auto covariance = [this, inverse = 1 / weight](size_t a, size_t b) {
      return Sum(1 + a, 1 + b) - Sum(0, 1 + a) * inverse * Sum(0, 1 + b);
    };
    Covariances covariances = {.weight = weight,
                               .variances = std::vector<double>(inputs_),
                               .with_scores = std::vector<double>(scores_ * inputs_)};
    for (size_t i = 0; i < inputs_; ++i) covariances.variances[i] = covariance(i, i);
    double by_means = 0;
    for (size_t score = 0; score < scores_; ++score) {
      const double sum = Sum(0, 1 + inputs_ + score);
      by_means += sum / weight * sum;
      for (size_t i = 0; i < inputs_; ++i) {
        covariances.with_scores[score * inputs_ + i] = covariance(i, inputs_ + score);
      }
    }
    covariances.with_input = [&](size_t input, std::span<double> out) {
      for (size_t i = 0; i < inputs_; ++i)
        out[i] = covariance(std::min(i, input), std::max(i, input));
    };
    return by_means + SelectInputs(std::move(covariances), max_terms, 0).gain;
  }

 private:
  // Only one triangle is kept: a <= b.
  double Sum(size_t a, size_t b) const {
    return sums_(static_cast<Eigen::Index>(b), static_cast<Eigen::Index>(a));
  }

  size_t inputs_;
  size_t scores_;
  Eigen::MatrixXd sums_;
};

// A bin that some of a node's rows fall in.
struct Group {
  Bin bin = 0;
  size_t real_rows = 0;
  std::vector<uint32_t> sampled;  // Positions in the node's sample.
};

// The search for one node's split.
class NodeSearch {
 public:
  NodeSearch(const TaughtRows& taught, RowSpan rows, const HardenOptions& options)
      : taught_(taught),
        sample_(EvenSample(rows, options.search_rows)),
        design_(taught, sample_, taught.WeightsOf(sample_)),
        max_terms_(std::min<size_t>(options.max_terms, kMostSearchTerms)),
        sampled_share_(static_cast<double>(sample_.size()) / rows.size()) {
    std::ranges::copy_if(rows, std::back_inserter(real_rows_),
                         [&](RowIndex row) { return taught.IsReal(row); });
    min_real_rows_ = options.limits.MinChildRows(real_rows_.size());
    for (size_t score = 0; score < taught.scores.width; ++score) {
      scores_.push_back(design_.ToVariable(taught.ScoresOf(sample_, score)));
    }
    std::ranges::stable_sort(scores_, std::greater(), &Variable::variance);
    scores_.resize(std::min(scores_.size(), kMostSearchScores));
    const size_t kept = max_terms_ == 0 ? 0 : max_terms_ + kSpareTerms;
    const Selection selection = SelectInputs(design_.CovariancesWith(scores_), kept, 0);
    inputs_ = selection.inputs;
    residuals_ = Residuals(selection);
  }

  bool HasRoom() const { return real_rows_.size() >= 2 * min_real_rows_; }

  // The best of about `cuts` cuts for each way of ordering the bins. Its gain may be zero.
  SplitProposal BestSplit(const CuttableFeature& feature, size_t cuts) const {
    std::vector<Group> groups = GroupRows(feature);
    SplitProposal best;
    const auto try_order = [&] {
      SplitProposal proposal = BestCut(feature, groups, cuts);
      if (proposal.gain > best.gain) best = std::move(proposal);
    };
    if (groups.size() < 2) return best;
    if (feature.IsCategorical() && groups.size() > 2) {
      SortByMean(scores_.front().values, groups);
      try_order();
      SortByMean(residuals_, groups);
    } else if (groups.size() > 2 && groups.back().bin == feature.MissingBin()) {
      try_order();
      std::ranges::rotate(groups, groups.end() - 1);
    }
    try_order();
    return best;
  }

 private:
  // What the node's own formula leaves of the first score.
  std::vector<double> Residuals(const Selection& selection) const {
    std::vector<double> residuals = scores_.front().values;
    std::vector<double> coefficients(std::min(max_terms_, inputs_.size()));
    for (size_t step = coefficients.size(); step-- > 0;) {
      const double* loadings = &selection.input_loadings[step * design_.inputs.size()];
      double rest = selection.score_loadings[step * scores_.size()];
      for (size_t later = step + 1; later < coefficients.size(); ++later) {
        rest -= loadings[inputs_[later]] * coefficients[later];
      }
      coefficients[step] = rest / loadings[inputs_[step]];
      const std::vector<double>& input = design_.inputs[inputs_[step]].values;
      for (size_t i = 0; i < input.size(); ++i) residuals[i] -= coefficients[step] * input[i];
    }
    return residuals;
  }

  // In the order of their bins.
  std::vector<Group> GroupRows(const CuttableFeature& feature) const {
    std::vector<Group> groups(feature.MissingBin() + 1);
    for (Bin bin = 0; bin < groups.size(); ++bin) groups[bin].bin = bin;
    for (const RowIndex row : real_rows_) ++groups[feature.BinOf(row)].real_rows;
    for (size_t i = 0; i < sample_.size(); ++i) {
      groups[feature.BinOf(sample_[i])].sampled.push_back(i);
    }
    std::erase_if(groups,
                  [](const Group& group) { return group.real_rows == 0 && group.sampled.empty(); });
    return groups;
  }

  void SortByMean(std::span<const double> values, std::vector<Group>& groups) const {
    std::vector<double> means(std::ranges::max(groups, {}, &Group::bin).bin + 1);
    for (const Group& group : groups) {
      double sum = 0;
      double weight = 0;
      for (const uint32_t i : group.sampled) {
        sum += values[i] * design_.root_weights[i];
        weight += design_.root_weights[i] * design_.root_weights[i];
      }
      means[group.bin] = weight > 0 ? sum / weight : 0;
    }
    std::ranges::stable_sort(groups, {}, [&](const Group& group) { return means[group.bin]; });
  }

  // The columns of the moments for a split on `feature`.
  std::vector<const double*> Columns(int feature) const {
    std::vector<const double*> columns = {design_.root_weights.data()};
    for (const size_t input : inputs_) columns.push_back(design_.inputs[input].values.data());
    for (size_t input = 0; input < taught_.terms.size() && max_terms_ > 0; ++input) {
      const Term& term = taught_.terms[input];
      if (term.feature == feature && !term.IsIndicator() &&
          std::ranges::count(inputs_, input) == 0) {
        columns.push_back(design_.inputs[input].values.data());
      }
    }
    for (const Variable& score : scores_) columns.push_back(score.values.data());
    return columns;
  }

  // A way to cut the groups, in their order.
  struct Cut {
    size_t groups = 0;  // To its left, as are the next two.
    size_t real_rows = 0;
    size_t sampled = 0;
  };

  // Up to about `count` cuts that leave each side enough real rows, spread over the sample.
  std::vector<Cut> ChooseCuts(const std::vector<Group>& groups, Bin missing_bin,
                              size_t count) const {
    std::vector<Cut> cuts;
    const size_t spacing = groups.size() <= count + 1 ? 0 : sample_.size() / (count + 1);
    Cut cut;
    for (size_t next = 1; next < groups.size(); ++next) {
      const Group& group = groups[next - 1];
      cut = {next, cut.real_rows + group.real_rows, cut.sampled + group.sampled.size()};
      if (std::min(cut.real_rows, real_rows_.size() - cut.real_rows) < min_real_rows_) continue;
      const size_t since = cut.sampled - (cuts.empty() ? 0 : cuts.back().sampled);
      const bool at_edge = next + 1 == groups.size() || group.bin == missing_bin;
      const bool before_crowd = groups[next].sampled.size() >= spacing;
      if (since >= spacing || at_edge || before_crowd) cuts.push_back(cut);
    }
    return cuts;
  }

  SplitProposal BestCut(const CuttableFeature& feature, const std::vector<Group>& groups,
                        size_t count) const {
    const std::vector<Cut> cuts = ChooseCuts(groups, feature.MissingBin(), count);
    if (cuts.empty()) return {};
    const std::vector<const double*> columns = Columns(feature.Index());
    ProductSums whole(columns.size() - 1 - scores_.size(), scores_.size());
    std::vector<Bin> order;
    order.reserve(groups.size());
    std::vector<uint32_t> sorted;  // The sample, in the order of the groups.
    sorted.reserve(sample_.size());
    for (const Group& group : groups) {
      order.push_back(group.bin);
      sorted.insert(sorted.end(), group.sampled.begin(), group.sampled.end());
    }
    Eigen::MatrixXd rows(sorted.size() + kColumnPadding, columns.size());
    for (Eigen::Index column = 0; column < rows.cols(); ++column) {
      std::ranges::transform(sorted, rows.col(column).data(),
                             [values = columns[column]](uint32_t i) { return values[i]; });
    }
    size_t added = 0;
    const auto add_up_to = [&](size_t end) {
      whole.Add(rows.middleRows(static_cast<Eigen::Index>(added), end - added));
      added = end;
    };
    std::vector<ProductSums> lefts;
    lefts.reserve(cuts.size());
    for (const Cut& cut : cuts) {
      add_up_to(cut.sampled);
      lefts.push_back(whole);
    }
    add_up_to(sorted.size());

    std::vector<double> explained;
    explained.reserve(lefts.size());
    for (const ProductSums& left : lefts) {
      explained.push_back(left.Explained(max_terms_) + left.RestOf(whole).Explained(max_terms_));
    }
    const size_t best = std::ranges::max_element(explained) - explained.begin();
    const double gain = explained[best] - whole.Explained(max_terms_);
    if (!(gain > kLeastGain * design_.weight)) return {};
    const bool heavier_right = 2 * cuts[best].real_rows < real_rows_.size();
    return {.split = feature.SplitBetween(order, cuts[best].groups, heavier_right),
            .gain = gain / sampled_share_};
  }

  const TaughtRows& taught_;
  RowList sample_;
  Design design_;
  std::vector<Variable> scores_;  // Those that vary most, in that order.
  size_t max_terms_;
  double sampled_share_;
  RowList real_rows_;
  size_t min_real_rows_ = 0;
  std::vector<size_t> inputs_;  // Those that the children's formulas choose from.
  std::vector<double> residuals_;
};

}  // namespace

FormulaSplitFinder::FormulaSplitFinder(const TaughtRows& taught, const HardenOptions& options,
                                       const Job& job)
    : taught_(taught), options_(options), job_(job), features_(taught.features.size()) {
  job.ParallelFor(features_.size(), [&](size_t i) {
    if (!job.Cancelled()) features_[i] = CuttableFeature(taught, taught.features[i]);
  });
}

std::optional<SplitProposal> FormulaSplitFinder::Find(RowSpan rows, size_t /*min_child_rows*/) {
  const NodeSearch search(taught_, rows, options_);
  if (!search.HasRoom() || features_.empty()) return std::nullopt;
  std::vector<SplitProposal> proposals(features_.size());
  std::vector<size_t> ranking(features_.size());
  std::iota(ranking.begin(), ranking.end(), 0);
  for (const auto& [count, cuts] : {std::pair(ranking.size(), kCoarseCuts),
                                    std::pair(std::min(ranking.size(), kFinalists), kFineCuts)}) {
    job_.ParallelFor(count, [&](size_t rank) {
      if (job_.Cancelled()) return;
      SplitProposal proposal = search.BestSplit(features_[ranking[rank]], cuts);
      SplitProposal& best = proposals[ranking[rank]];
      if (proposal.gain > best.gain) best = std::move(proposal);
    });
    std::ranges::stable_sort(ranking, std::greater(), [&](size_t i) { return proposals[i].gain; });
  }
  SplitProposal& best = proposals[ranking.front()];
  if (best.gain == 0) return std::nullopt;
  return std::move(best);
}

}  // namespace nsnt::hardening
