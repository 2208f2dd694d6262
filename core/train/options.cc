#include "core/train/options.h"

#include <cmath>
#include <initializer_list>
#include <limits>
#include <string>

#include "absl/strings/str_cat.h"
#include "core/base/decimal.h"
#include "core/base/status_macros.h"
#include "core/data/text.h"

namespace nsnt {
namespace {

constexpr double kNoLimit = std::numeric_limits<double>::max();

enum class Ends : uint8_t { kClosed, kOpenBelow, kOpen };

struct Range {
  const char* flag;
  bool given;
  double value;
  double low;
  double high;
  Ends ends = Ends::kClosed;
};

absl::Status Check(const Range& range) {
  const bool open_below = range.ends != Ends::kClosed;
  const bool open_above = range.ends == Ends::kOpen;
  if (!range.given || ((open_below ? range.value > range.low : range.value >= range.low) &&
                       (open_above ? range.value < range.high : range.value <= range.high))) {
    return absl::OkStatus();
  }
  std::string wanted = absl::StrCat(open_below ? "above " : "at least ", FormatNumber(range.low));
  if (range.high != kNoLimit) {
    absl::StrAppend(&wanted, open_above ? " and below " : " and at most ",
                    FormatNumber(range.high));
  } else if (std::isinf(range.value)) {
    wanted += " and finite";
  }
  return absl::InvalidArgumentError(
      absl::StrCat(range.flag, " must be ", wanted, ", but is ", FormatNumber(range.value)));
}

absl::Status CheckRanges(const v1::TrainOptions& options, const TrainSettings& settings) {
  const v1::NetworkOptions& network = options.network();
  const auto real = [](int value) { return static_cast<double>(value); };
  for (const Range& range : std::initializer_list<Range>{
           {"--threshold", options.has_threshold(), options.threshold(), 0, 1, Ends::kOpen},
           {"--holdout", options.has_holdout(), options.holdout(), 0, 0.5},
           {"--max-leaves", options.has_max_leaves(), real(options.max_leaves()), 1,
            real(settings.leaf_limit)},
           {"--max-depth", options.has_max_depth(), real(options.max_depth()), 0, kNoLimit},
           {"--min-leaf-rows", options.has_min_leaf_rows(), real(options.min_leaf_rows()), 1, 1e9},
           {"--min-child-share", options.has_min_child_share(), options.min_child_share(), 0, 0.5},
           {"--prune-lambda", options.has_prune_lambda(), options.prune_lambda(), 0, kNoLimit},
           {"--max-terms", options.has_max_terms(), real(options.max_terms()), 0, 1e6},
           {"--split-contrast", network.has_split_contrast(), network.split_contrast(), 1e-4, 1e4},
           {"--leaf-contrast", network.has_leaf_contrast(), network.leaf_contrast(), 1e-4, 1e4},
           {"--epochs", network.has_epochs(), real(network.epochs()), 1, 1e6},
           {"--learning-rate", network.has_learning_rate(), network.learning_rate(), 0, 1,
            Ends::kOpenBelow},
           {"--time-budget", network.has_time_budget_seconds(), network.time_budget_seconds(), 0,
            1e7, Ends::kOpenBelow},
           {"--max-split-features", options.oblique().has_max_split_features(),
            real(options.oblique().max_split_features()), 1, kNoLimit},
           {"--treatment-share", options.causal().has_treatment_share(),
            options.causal().treatment_share(), 0, 1, Ends::kOpen}}) {
    NSNT_RETURN_IF_ERROR(Check(range));
  }
  for (const auto& [label, weight] : options.class_weights()) {
    const std::string flag = absl::StrCat("--class-weight for ", QuoteText(label));
    NSNT_RETURN_IF_ERROR(Check({flag.c_str(), true, weight, 1e-9, 1e9}));
  }
  return absl::OkStatus();
}

struct Use {
  const char* flag;
  bool given;
};

// Refuses the first of `uses` that is given, saying `why` after its flag.
absl::Status Refuse(std::initializer_list<Use> uses, const char* why) {
  for (const Use& use : uses) {
    if (use.given) return absl::InvalidArgumentError(absl::StrCat(use.flag, " ", why));
  }
  return absl::OkStatus();
}

absl::Status CheckChoices(const v1::TrainOptions& options) {
  return Refuse({{"--task", !v1::Task_IsValid(options.task())},
                 {"--kind", !v1::ModelKind_IsValid(options.kind())},
                 {"--recipe", !v1::Recipe_IsValid(options.recipe())},
                 {"--directions", !v1::DirectionSearch_IsValid(options.oblique().directions())},
                 {"--estimator", !v1::EffectEstimator_IsValid(options.causal().estimator())}},
                "has a value that this server does not know");
}

// A stored tree is taken whole. With --exact, the size options are for the hardened tree.
absl::Status CheckStartOptions(const v1::TrainOptions& options) {
  const bool unused = !options.exact();
  return Refuse({{"--oblique-start", options.network().oblique_start()},
                 {"--max-leaves", unused && options.has_max_leaves()},
                 {"--max-depth", unused && options.has_max_depth()},
                 {"--min-leaf-rows", unused && options.has_min_leaf_rows()},
                 {"--min-child-share", unused && options.has_min_child_share()}},
                "cannot go with a stored tree to start from");
}

absl::Status CheckNeuralOptions(const v1::TrainOptions& options, const TrainSettings& settings) {
  const v1::NetworkOptions& network = options.network();
  if (KindOf(options) == v1::MODEL_KIND_NEURAL_TREE) {
    NSNT_RETURN_IF_ERROR(
        Refuse({{"--prune-lambda", options.has_prune_lambda()}, {"--honest", options.honest()}},
               "is not for a neural tree; add --kind cart or --kind oblique"));
    if (settings.start != nullptr) NSNT_RETURN_IF_ERROR(CheckStartOptions(options));
    return Refuse({{"--max-terms", options.has_max_terms() && !options.exact()}}, "needs --exact");
  }
  return Refuse({{"--recipe", options.recipe() != v1::RECIPE_UNSPECIFIED},
                 {"--exact", options.exact()},
                 {"--max-terms", options.has_max_terms()},
                 {"--split-contrast", network.has_split_contrast()},
                 {"--leaf-contrast", network.has_leaf_contrast()},
                 {"--epochs", network.has_epochs()},
                 {"--learning-rate", network.has_learning_rate()},
                 {"--time-budget", network.has_time_budget_seconds()},
                 {"--strict-connections", network.strict_connections()},
                 {"--oblique-start", network.oblique_start()},
                 {"a stored tree to start from", settings.start != nullptr}},
                "is only for --kind neural-tree");
}

absl::Status CheckObliqueOptions(const v1::TrainOptions& options) {
  const v1::ObliqueOptions& oblique = options.oblique();
  if (options.kind() == v1::MODEL_KIND_OBLIQUE || options.network().oblique_start()) {
    const bool data_driven = oblique.directions() == v1::DIRECTION_SEARCH_DATA_DRIVEN;
    return Refuse({{"--separate-sample", oblique.separate_sample() && !data_driven}},
                  "needs --directions data-driven");
  }
  return Refuse({{"--directions", oblique.directions() != v1::DIRECTION_SEARCH_UNSPECIFIED},
                 {"--max-split-features", oblique.has_max_split_features()},
                 {"--separate-sample", oblique.separate_sample()}},
                "needs --kind oblique or --oblique-start");
}

absl::Status CheckCausalOptions(const v1::TrainOptions& options) {
  const v1::CausalOptions& causal = options.causal();
  if (options.kind() == v1::MODEL_KIND_CAUSAL) {
    NSNT_RETURN_IF_ERROR(Refuse({{"--kind causal", causal.treatment().empty()}},
                                "needs --treatment, the column that names each row's arm"));
    return RefuseClassOptions(options, "is not for --kind causal, which predicts an effect");
  }
  return Refuse({{"--treatment", !causal.treatment().empty()},
                 {"--control-arm", !causal.control_arm().empty()},
                 {"--treated-arm", !causal.treated_arm().empty()},
                 {"--estimator", causal.estimator() != v1::EFFECT_ESTIMATOR_UNSPECIFIED},
                 {"--treatment-share", causal.has_treatment_share()}},
                "needs --kind causal");
}

}  // namespace

v1::ModelKind KindOf(const v1::TrainOptions& options) {
  return options.kind() == v1::MODEL_KIND_UNSPECIFIED ? v1::MODEL_KIND_NEURAL_TREE : options.kind();
}

absl::Status RefuseClassOptions(const v1::TrainOptions& options, const char* why) {
  return Refuse({{"--class-weight", !options.class_weights().empty()},
                 {"--positive-class", !options.positive_class().empty()},
                 {"--threshold", options.has_threshold()},
                 {"--balanced", options.balanced()}},
                why);
}

absl::Status CheckOptions(const v1::TrainOptions& options, const TrainSettings& settings) {
  NSNT_RETURN_IF_ERROR(
      Refuse({{"--target", options.target().empty()}}, "must name the column to predict"));
  NSNT_RETURN_IF_ERROR(CheckChoices(options));
  NSNT_RETURN_IF_ERROR(CheckRanges(options, settings));
  NSNT_RETURN_IF_ERROR(CheckNeuralOptions(options, settings));
  NSNT_RETURN_IF_ERROR(CheckObliqueOptions(options));
  NSNT_RETURN_IF_ERROR(CheckCausalOptions(options));
  if (options.task() == v1::TASK_REGRESSION) {
    return RefuseClassOptions(options, "is not for --task regression");
  }
  return Refuse({{"--balanced", options.balanced() && options.has_threshold()}},
                "sets the threshold itself; leave out it or --threshold");
}

}  // namespace nsnt
