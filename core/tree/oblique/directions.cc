#include "core/tree/oblique/directions.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "core/tree/oblique/node_sample.h"

namespace nsnt {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Eigen::VectorXf;
using Directions = std::vector<VectorXd>;

constexpr int kRandomDirections = 128;
constexpr int kRandomStarts = 8;  // For local search, which takes the best of them.
constexpr Index kComponents = 2;  // Directions taken from each of PCA and LDA.
constexpr int kLassoSweeps = 20;
constexpr int kClimbSteps = 40;
constexpr double kFirstSharpness = 1.5;
constexpr double kStepLength = 0.2;  // In widths of the soft boundary.
constexpr double kMomentum = 0.7;

// A direction over the sample's columns, scaled to a projection of variance 1.
struct Candidate {
  VectorXd direction;
  Gap gap;
};

class DirectionSearch {
 public:
  DirectionSearch(NodeSample sample, const ObliqueSettings& settings, Random& random)
      : sample_(std::move(sample)), settings_(settings), random_(random) {
    const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(sample_.correlation);
    principal_axes_ = solver.eigenvectors();
    // The ridge steadies a node with few rows, and one whose columns are collinear.
    const double ridge = static_cast<double>(Width()) / static_cast<double>(sample_.columns.rows());
    whitening_ =
        principal_axes_ * (solver.eigenvalues().array() + ridge).rsqrt().matrix().asDiagonal();
    precision_ = whitening_.lazyProduct(whitening_.transpose());
  }

  std::vector<Term> Run(const std::vector<Term>& start) {
    if (settings_.search == ObliqueSettings::Search::kRandom) {
      return ToTerms(Thin(Best(RandomDirections(kRandomDirections))));
    }
    if (settings_.search == ObliqueSettings::Search::kDataDriven) {
      return ToTerms(Thin(Best(DataDrivenDirections())));
    }
    Candidate best = Better(Climb(Best(DataDrivenDirections())), Climb(Best({FromTerms(start)})));
    if (sample_.criterion.kind == ObliqueCriterion::Kind::kPurity) {
      best = Better(std::move(best), Climb(Best(RandomDirections(kRandomStarts))));
    }
    return ToTerms(Climb(Thin(std::move(best))));
  }

 private:
  Index Width() const { return sample_.columns.cols(); }

  // The candidate with the higher gain; `second` on a tie.
  static Candidate Better(Candidate first, Candidate second) {
    return first.gap.gain > second.gap.gain ? std::move(first) : std::move(second);
  }

  double Deviation(const VectorXd& direction) const {
    return std::sqrt(direction.dot(sample_.correlation * direction));
  }

  Candidate Judge(VectorXd direction) const {
    const double deviation = Deviation(direction);
    if (!std::isnormal(deviation)) return {};
    direction /= deviation;
    const VectorXf single = direction.cast<float>();
    const VectorXd projections = (sample_.columns * single).cast<double>();
    return {std::move(direction),
            sample_.criterion.BestGap({projections.data(), sample_.criterion.members.size()})};
  }

  Candidate Best(const Directions& directions) const {
    Candidate best;
    for (const VectorXd& direction : directions) best = Better(Judge(direction), std::move(best));
    return best;
  }

  // Random directions have normal weights on two or more columns, usually only a few.
  Directions RandomDirections(int count) {
    Directions directions(count, VectorXd::Zero(Width()));
    for (VectorXd& direction : directions) {
      int columns = 2;
      while (columns < settings_.max_features && random_.Uniform() < 0.6) ++columns;
      while (columns-- > 0)
        direction[static_cast<Index>(random_.Below(Width()))] = random_.Normal();
    }
    return directions;
  }

  Directions DataDrivenDirections() const {
    Directions directions = LassoPath();
    // For one output, LDA's direction is that of least squares.
    const MatrixXd separation = whitening_.transpose().lazyProduct(sample_.response);
    const MatrixXd between = separation.lazyProduct(separation.transpose());
    const Eigen::SelfAdjointEigenSolver<MatrixXd> lda(between);
    for (Index i = 1; i <= std::min(kComponents, Width()); ++i) {
      directions.emplace_back(principal_axes_.col(Width() - i));
      if (i > sample_.response.cols()) continue;
      directions.emplace_back(whitening_ * lda.eigenvectors().col(Width() - i));
    }
    return directions;
  }

  // The lasso's fits, by coordinate descent, to the output that correlates most with the columns.
  Directions LassoPath() const {
    Index output = 0;
    sample_.response.colwise().squaredNorm().maxCoeff(&output);
    VectorXd unexplained = sample_.response.col(output);
    const double largest = unexplained.cwiseAbs().maxCoeff();
    VectorXd weights = VectorXd::Zero(Width());
    Directions path;
    for (const double share : {0.5, 0.2, 0.05}) {
      for (int sweep = 0; sweep < kLassoSweeps; ++sweep) {
        for (Index i = 0; i < Width(); ++i) {
          const double free = weights[i] + unexplained[i];
          const double shrunk = free - std::clamp(free, -share * largest, share * largest);
          unexplained -= (shrunk - weights[i]) * sample_.correlation.col(i);
          weights[i] = shrunk;
        }
      }
      path.push_back(weights);
    }
    return path;
  }

  // Local search: softens the split to tanh(sharpness x distance), and follows the gain's gradient
  // in whitened space while raising the sharpness. A larger sample allows a higher sharpness.
  Candidate Climb(Candidate start) const {
    if (start.gap.gain == kNoGain) return start;
    const auto rows = static_cast<size_t>(sample_.columns.rows());
    const double last_sharpness = std::sqrt(static_cast<double>(rows)) / 2;
    VectorXd direction = start.direction;
    double threshold = (start.gap.low + start.gap.high) / 2;
    VectorXd velocity = VectorXd::Zero(Width());
    double threshold_velocity = 0;
    VectorXf sides(rows);
    VectorXf slopes(rows);
    for (int step = 0; step < kClimbSteps; ++step) {
      const double sharpness =
          kFirstSharpness * std::pow(last_sharpness / kFirstSharpness, step / (kClimbSteps - 1.0));
      const VectorXf scaled = (sharpness * direction).cast<float>();
      sides.noalias() = sample_.columns * scaled;
      sides = (sides.array() - static_cast<float>(sharpness * threshold)).tanh().min(1).max(-1);
      sample_.criterion.Slopes({sides.data(), rows}, {slopes.data(), rows});
      slopes.array() *= 1 - sides.array().square();

      // A change along the direction itself would only alter the sharpness.
      VectorXd gradient = (sample_.columns.transpose() * slopes).cast<double>();
      const double threshold_gradient = -slopes.sum();
      gradient -= (gradient.dot(direction) + threshold_gradient * threshold) *
                  (sample_.correlation * direction);
      const VectorXd natural = precision_ * gradient;
      const double norm =
          std::sqrt(natural.dot(gradient) + threshold_gradient * threshold_gradient);
      if (!std::isnormal(norm)) break;
      velocity = kMomentum * velocity + natural / norm;
      threshold_velocity = kMomentum * threshold_velocity + threshold_gradient / norm;
      direction += kStepLength / sharpness * velocity;
      const double deviation = Deviation(direction);
      direction /= deviation;
      threshold = (threshold + kStepLength / sharpness * threshold_velocity) / deviation;
    }
    return Better(std::move(start), Judge(std::move(direction)));
  }

  // Drops the column whose removal changes the projection least, and adjusts the other coefficients
  // to make up for it.
  static void DropColumn(VectorXd& direction, MatrixXd& precision) {
    Index least = 0;
    (precision.diagonal().array() > 0)
        .select(direction.array().square() / precision.diagonal().array(), HUGE_VAL)
        .minCoeff(&least);
    const VectorXd takeover = precision.col(least) / precision(least, least);
    const VectorXd column = precision.col(least);
    direction -= VectorXd(direction[least] * takeover);
    precision.noalias() -= takeover * column.transpose();
    precision.row(least).setZero();
    precision.col(least).setZero();
  }

  bool IsWithinCap(const VectorXd& direction) const {
    std::set<int> features;
    for (Index i = 0; i < Width(); ++i) {
      if (direction[i] != 0) features.insert(sample_.terms[i].feature);
    }
    return std::cmp_less_equal(features.size(), settings_.max_features);
  }

  // Drops columns one by one, and returns the direction within the feature cap whose gain is
  // highest after the price of its terms. Later local searches use only the remaining columns.
  Candidate Thin(Candidate dense) {
    if (dense.gap.gain == kNoGain) return dense;
    VectorXd direction = std::move(dense.direction);
    MatrixXd precision = precision_;
    Candidate best;
    double best_worth = -HUGE_VAL;
    for (Index terms = Width(), next_trial = terms; terms > 0; --terms) {
      if (terms <= next_trial && IsWithinCap(direction)) {
        next_trial = terms * 4 / 5;
        Candidate trial = Judge(direction);
        if (trial.gap.gain == kNoGain || trial.gap.gain < best_worth) break;
        const double worth =
            trial.gap.gain - sample_.criterion.term_price * static_cast<double>(terms - 1);
        if (worth >= best_worth) {
          best_worth = worth;
          best = std::move(trial);
          precision_ = precision;
        }
      }
      DropColumn(direction, precision);
    }
    return best;
  }

  VectorXd FromTerms(const std::vector<Term>& terms) const {
    const auto input = [](const Term& term) {
      return std::tuple(term.kind, term.feature, term.category);
    };
    VectorXd direction = VectorXd::Zero(Width());
    for (const Term& term : terms) {
      const auto column = std::ranges::find(sample_.terms, input(term), input);
      if (column == sample_.terms.end()) continue;
      direction[column - sample_.terms.begin()] = term.coefficient / column->coefficient;
    }
    return direction;
  }

  std::vector<Term> ToTerms(Candidate candidate) const {
    std::vector<Term> terms;
    if (candidate.gap.gain == kNoGain) return terms;
    VectorXd& direction = candidate.direction;
    for (Index i = 0; direction.cwiseAbs().maxCoeff(&i) > 0; direction[i] = 0) {
      terms.push_back(sample_.terms[i]);
      terms.back().coefficient *= direction[i];
    }
    const double first = terms.front().coefficient;
    for (Term& term : terms) term.coefficient /= first;
    return terms;
  }

  NodeSample sample_;
  const ObliqueSettings& settings_;
  Random& random_;
  MatrixXd principal_axes_;  // In ascending order of variance.
  MatrixXd whitening_;
  MatrixXd precision_;  // The inverse correlation of the columns in use, and zero for the rest.
};

}  // namespace

std::vector<Term> FindDirection(const Table& table, const std::vector<Term>& terms,
                                const ObliqueCriterion& criterion, const std::vector<Term>& start,
                                const ObliqueSettings& settings, Random& random) {
  std::optional<NodeSample> sample = SampleNode(table, terms, criterion, random);
  if (!sample) return {};
  return DirectionSearch(*std::move(sample), settings, random).Run(start);
}

}  // namespace nsnt
