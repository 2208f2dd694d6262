#ifndef NSNT_CORE_DISTILL_FEATURE_CODER_H_
#define NSNT_CORE_DISTILL_FEATURE_CODER_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/curve/additive.h"
#include "core/curve/curve.h"
#include "core/distill/category_pairs.h"
#include "core/distill/coded_rows.h"
#include "core/distill/recipe.h"
#include "core/objective/training_set.h"

namespace nsnt {

// Curves of single features and of pairs of categories, fitted once on each fold. They turn rows
// into CodedRows, in which a category is a shrunk value and a count rather than an indicator.
class FeatureCoder {
 public:
  // `folds` are over the rows of `set`; each has rows to check. With a `trial`, the rounds and
  // pairs are chosen on that alone, and the folds' rows to check choose nothing. Fails only when
  // cancelled.
  static absl::StatusOr<FeatureCoder> Fit(const TrainingSet& set, std::span<const Fold> folds,
                                          const Recipe& recipe, const Job& job,
                                          const Fold* trial = nullptr);

  // Codes the rows that this was fitted on. Each gets the values of the fold that left it out, as a
  // value that had seen the row's own target would be trusted too much. It must be called first.
  CodedRows CodeTrainingRows(Dataset data, std::span<const Fold> folds);

  // Codes any rows, with the mean of the folds' values.
  CodedRows Code(Table table) const;

  // What the curves know of each feature, for a network to start from: for a number a short curve,
  // if it matters; for many categories their values; and for few, which get indicators, nothing.
  const std::vector<std::vector<Curve>>& Effects() const { return effects_; }

 private:
  // The model whose values each row gets: one of `fold_models_`, or else `mean_`.
  using RowModels = std::vector<const AdditiveModel*>;

  std::vector<AdditiveInput> Bin(const Table& table) const;
  std::vector<double> Values(size_t input, size_t score, const BinnedFeature& binned,
                             const RowModels& models) const;
  bool HasManyCategories(size_t input) const;
  void Summarize(const TrainingSet& set, std::span<const AdditiveInput> inputs);

  // `to_bytes` is given each derived column in turn, and bins it.
  template <typename ToBytes>
  CodedRows CodeWith(Table table, const RowModels& models, const ToBytes& to_bytes) const;

  Recipe recipe_;
  std::vector<Feature> features_;
  std::vector<std::vector<double>> edges_;  // For each feature; empty for categories.
  std::vector<CategoryPair> pairs_;
  std::vector<AdditiveModel> fold_models_;
  AdditiveModel mean_;
  // For each input, the training rows in each bin, and the scores that it moves most, in order.
  std::vector<std::vector<double>> counts_;
  std::vector<std::vector<size_t>> leading_scores_;
  std::vector<std::vector<double>> derived_edges_;  // For each byte column that is not a number's.
  std::vector<std::vector<Curve>> effects_;
};

}  // namespace nsnt

#endif  // NSNT_CORE_DISTILL_FEATURE_CODER_H_
