#include "core/train/recoded.h"

#include <algorithm>
#include <utility>

#include "core/data/describe.h"

namespace nsnt {

RecodedProblem::RecodedProblem(const Schema& schema, Problem& problem, Dataset& data,
                               const Job& job)
    : schema_(schema), problem_(problem), data_(data), recoding_(schema), start_(problem.start) {
  if (recoding_.IsEmpty()) return;
  features_ = data.schema.features;
  for (const Recoding::Change& change : recoding_.Changes())
    cells_.push_back(data.table.columns[change.feature]);
  data.table = recoding_.Apply(std::move(data.table));
  data.schema = recoding_.Apply(std::move(data.schema));
  std::vector<Feature>& features = data.schema.features;
  job.ParallelFor(features.size(), [&](size_t index) {
    if (index < features_.size() && features_[index].order.empty()) return;
    features[index] =
        Describe(std::move(features[index]), Gather(data.table.columns[index], problem.training));
  });
  if (problem.trends.Any()) problem.trends.of_feature.resize(features.size(), Trend::kFree);
  if (start_ == nullptr) return;
  recoded_start_ = Recoded(*start_);
  problem.start = &recoded_start_;
}

RecodedProblem::~RecodedProblem() {
  if (recoding_.IsEmpty()) return;
  data_.table.columns.resize(features_.size());
  for (size_t i = 0; i < cells_.size(); ++i)
    data_.table.columns[recoding_.Changes()[i].feature] = std::move(cells_[i]);
  if (problem_.trends.Any()) problem_.trends.of_feature.resize(features_.size());
  data_.schema.features = std::move(features_);
  problem_.start = start_;
}

void RecodedProblem::Restate(Predictor& predictor) const {
  if (recoding_.IsEmpty()) return;
  for (Split& split : predictor.tree.splits) Restate(split);
  for (Leaf& leaf : predictor.tree.leaves) {
    for (Formula& formula : leaf.scores) Restate(formula.terms);
  }
  predictor.shape = predictor.shape->Visit([&] { return predictor.shape; },
                                           [&](NetworkSpec spec) {
                                             spec.recoding = recoding_;
                                             return NetworkShape(std::move(spec));
                                           },
                                           [&](const Scorecard&) { return predictor.shape; });
}

void RecodedProblem::Restate(Split& split) const {
  if (split.kind == Split::Kind::kOblique) {
    Restate(split.terms);
    if (split.feature >= schema_.FeatureCount()) split.feature = 0;
    return;
  }
  if (split.feature >= schema_.FeatureCount()) {
    // A split that divides any rows has the flag's 0 on its left and its 1 on its right.
    const Recoding::Flag flag = recoding_.Flags()[split.feature - schema_.FeatureCount()];
    split = {.kind = Split::Kind::kCode, .feature = flag.feature, .codes = {flag.code}};
    return;
  }
  if (split.kind != Split::Kind::kAxis) return;
  const Feature& feature = schema_.features[split.feature];
  for (const double code : feature.special_codes) {
    if ((code >= split.threshold) != (feature.typical >= split.threshold))
      split.codes.push_back(code);
  }
  if (feature.order.empty()) return;
  split.kind = Split::Kind::kCategory;
  split.unseen_right = split.missing_right;
  split.right_categories.resize(feature.order.size());
  for (int rank = 0; const int category : feature.order)
    split.right_categories[category] = rank++ >= split.threshold;
  split.threshold = 0;
}

void RecodedProblem::Restate(std::vector<Term>& terms) const {
  for (Term& term : terms) {
    if (term.feature >= schema_.FeatureCount()) {
      const Recoding::Flag flag = recoding_.Flags()[term.feature - schema_.FeatureCount()];
      term = {.kind = Term::Kind::kCode,
              .feature = flag.feature,
              .coefficient = term.coefficient,
              .mean = term.mean,
              .codes = {flag.code}};
    } else if (term.kind == Term::Kind::kValue) {
      term.codes = schema_.features[term.feature].special_codes;
    }
  }
}

// The way back, which is exact where the codes count as the same value as they did for `tree`.
Tree RecodedProblem::Recoded(Tree tree) const {
  const auto flag_of = [&](int feature, double code) {
    const auto found = std::ranges::find_if(recoding_.Flags(), [&](const Recoding::Flag& flag) {
      return flag.feature == feature && flag.code == code;
    });
    return schema_.FeatureCount() + static_cast<int>(found - recoding_.Flags().begin());
  };
  for (Split& split : tree.splits) {
    if (split.kind == Split::Kind::kCode)
      split = {.feature = flag_of(split.feature, split.codes.front()), .threshold = 0.5};
    split.codes.clear();
    for (Term& term : split.terms) {
      if (term.kind == Term::Kind::kCode) {
        term = {.feature = flag_of(term.feature, term.codes.front()),
                .coefficient = term.coefficient};
      }
      term.codes.clear();
    }
  }
  return tree;
}

}  // namespace nsnt
