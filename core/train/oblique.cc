#include "core/train/oblique.h"

#include <utility>

#include "core/train/fit.h"
#include "core/train/tree_method.h"

namespace nsnt {

ObliqueSettings ObliqueSettingsOf(const v1::TrainOptions& options) {
  const v1::ObliqueOptions& oblique = options.oblique();
  ObliqueSettings settings{.separate_sample = oblique.separate_sample(), .seed = options.seed()};
  if (oblique.has_max_split_features()) settings.max_features = oblique.max_split_features();
  if (oblique.directions() == v1::DIRECTION_SEARCH_RANDOM) {
    settings.search = ObliqueSettings::Search::kRandom;
  } else if (oblique.directions() == v1::DIRECTION_SEARCH_DATA_DRIVEN) {
    settings.search = ObliqueSettings::Search::kDataDriven;
  }
  return settings;
}

absl::StatusOr<Fit> FitOblique(const Problem& problem, const Job& job) {
  const ObliqueSettings settings = ObliqueSettingsOf(problem.options);
  TreeMethod method = CartMethod(problem);
  method.grow = [&](RowSpan rows, const GrowthLimits& limits, const Job& part) {
    return GrowOblique(problem.data, rows, limits, settings, part);
  };
  if (settings.search == ObliqueSettings::Search::kOptimized) {
    method.refine = [&](Tree tree, RowSpan rows, const GrowthLimits& limits, const Job& part) {
      return RefineOblique(std::move(tree), problem.data, rows, limits, settings, part);
    };
  }
  return FitMeans(problem, method, job);
}

}  // namespace nsnt
