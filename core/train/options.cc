#include "core/train/options.h"

#include <algorithm>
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

// More rules than this would no longer read as a scorecard.
constexpr int kMostScorecardLeaves = 32;

enum class Ends : uint8_t { kClosed, kOpenBelow, kOpen };

struct Range {
  Advice option;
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
  return InvalidArgument(range.option, " must be ", wanted, ", but is ", FormatNumber(range.value));
}

absl::Status CheckRanges(const v1::TrainOptions& options, const TrainSettings& settings) {
  const v1::NetworkOptions& network = options.network();
  const auto real = [](int value) { return static_cast<double>(value); };
  const int most_leaves = options.kind() == v1::MODEL_KIND_SCORECARD
                              ? std::min(kMostScorecardLeaves, settings.leaf_limit)
                              : settings.leaf_limit;
  for (const Range& range : std::initializer_list<Range>{
           {Option("options.threshold"), options.has_threshold(), options.threshold(), 0, 1,
            Ends::kOpen},
           {Option("options.holdout"), options.has_holdout(), options.holdout(), 0, 0.5},
           {Option("options.tweedie_power"), options.has_tweedie_power(), options.tweedie_power(),
            1, 2, Ends::kOpen},
           {Option("options.max_leaves"), options.has_max_leaves(), real(options.max_leaves()), 1,
            real(most_leaves)},
           {Option("options.max_depth"), options.has_max_depth(), real(options.max_depth()), 0,
            kNoLimit},
           {Option("options.min_leaf_rows"), options.has_min_leaf_rows(),
            real(options.min_leaf_rows()), 1, 1e9},
           {Option("options.min_child_share"), options.has_min_child_share(),
            options.min_child_share(), 0, 0.5},
           {Option("options.prune_lambda"), options.has_prune_lambda(), options.prune_lambda(), 0,
            kNoLimit},
           {Option("options.max_terms"), options.has_max_terms(), real(options.max_terms()), 0,
            1e6},
           {Option("options.network.split_contrast"), network.has_split_contrast(),
            network.split_contrast(), 1e-4, 1e4},
           {Option("options.network.leaf_contrast"), network.has_leaf_contrast(),
            network.leaf_contrast(), 1e-4, 1e4},
           {Option("options.network.epochs"), network.has_epochs(), real(network.epochs()), 1, 1e6},
           {Option("options.network.learning_rate"), network.has_learning_rate(),
            network.learning_rate(), 0, 1, Ends::kOpenBelow},
           {Option("options.network.time_budget_seconds"), network.has_time_budget_seconds(),
            network.time_budget_seconds(), 0, 1e7, Ends::kOpenBelow},
           {Option("options.oblique.max_split_features"),
            options.oblique().has_max_split_features(),
            real(options.oblique().max_split_features()), 1, kNoLimit},
           {Option("options.causal.treatment_share"), options.causal().has_treatment_share(),
            options.causal().treatment_share(), 0, 1, Ends::kOpen}}) {
    NSNT_RETURN_IF_ERROR(Check(range));
  }
  for (const auto& [label, weight] : options.class_weights()) {
    const Advice option(Option("options.class_weights"), " for ", QuoteText(label));
    NSNT_RETURN_IF_ERROR(Check({option, true, weight, 1e-9, 1e9}));
  }
  return absl::OkStatus();
}

struct Use {
  Advice option;
  bool given;
};

// Refuses the first of `uses` that is given, saying `why` after its name.
absl::Status Refuse(std::initializer_list<Use> uses, const Advice& why) {
  for (const Use& use : uses) {
    if (use.given) return InvalidArgument(use.option, " ", why);
  }
  return absl::OkStatus();
}

absl::Status CheckChoices(const v1::TrainOptions& options) {
  return Refuse({{Option("options.task"), !v1::Task_IsValid(options.task())},
                 {Option("options.kind"), !v1::ModelKind_IsValid(options.kind())},
                 {Option("options.recipe"), !v1::Recipe_IsValid(options.recipe())},
                 {Option("options.loss"), !v1::Loss_IsValid(options.loss())},
                 {Option("options.oblique.directions"),
                  !v1::DirectionSearch_IsValid(options.oblique().directions())},
                 {Option("options.causal.estimator"),
                  !v1::EffectEstimator_IsValid(options.causal().estimator())}},
                "has a value that this server does not know");
}

// A stored tree keeps its size, so the size options apply only to an exact tree made from it.
absl::Status CheckStartOptions(const v1::TrainOptions& options) {
  const bool unused = !options.exact();
  return Refuse({{Option("options.network.oblique_start"), options.network().oblique_start()},
                 {Option("options.max_leaves"), unused && options.has_max_leaves()},
                 {Option("options.max_depth"), unused && options.has_max_depth()},
                 {Option("options.min_leaf_rows"), unused && options.has_min_leaf_rows()},
                 {Option("options.min_child_share"), unused && options.has_min_child_share()}},
                "cannot go with a stored tree to start from");
}

absl::Status CheckNeuralOptions(const v1::TrainOptions& options, const TrainSettings& settings) {
  const v1::NetworkOptions& network = options.network();
  const Advice neural_tree = Option("options.kind", "neural-tree");
  if (KindOf(options) == v1::MODEL_KIND_NEURAL_TREE) {
    if (settings.start != nullptr) NSNT_RETURN_IF_ERROR(CheckStartOptions(options));
    return Refuse({{Option("options.max_terms"), options.has_max_terms() && !options.exact()}},
                  {"needs ", Option("options.exact", true)});
  }
  NSNT_RETURN_IF_ERROR(
      Refuse({{Option("options.recipe"), options.recipe() != v1::RECIPE_UNSPECIFIED},
              {Option("options.exact"), options.exact()},
              {Option("options.max_terms"), options.has_max_terms()},
              {Option("options.network.split_contrast"), network.has_split_contrast()},
              {Option("options.network.leaf_contrast"), network.has_leaf_contrast()},
              {Option("options.network.strict_connections"), network.strict_connections()},
              {Option("options.network.oblique_start"), network.oblique_start()},
              {Option("start_from"), settings.start != nullptr}},
             {"is only for ", neural_tree}));
  if (options.kind() == v1::MODEL_KIND_SCORECARD) return absl::OkStatus();
  return Refuse(
      {{Option("options.network.epochs"), network.has_epochs()},
       {Option("options.network.learning_rate"), network.has_learning_rate()},
       {Option("options.network.time_budget_seconds"), network.has_time_budget_seconds()}},
      {"is only for ", neural_tree, " or ", Option("options.kind", "scorecard")});
}

absl::Status CheckPruningOptions(const v1::TrainOptions& options) {
  const bool scorecard = options.kind() == v1::MODEL_KIND_SCORECARD;
  if (!scorecard && KindOf(options) != v1::MODEL_KIND_NEURAL_TREE) return absl::OkStatus();
  return Refuse({{Option("options.prune_lambda"), options.has_prune_lambda()},
                 {Option("options.honest"), options.honest()}},
                {scorecard ? "is not for a scorecard; use " : "is not for a neural tree; add ",
                 Option("options.kind", "cart"), " or ", Option("options.kind", "oblique")});
}

absl::Status CheckColumnOptions(const v1::TrainOptions& options, const TrainSettings& settings) {
  for (const auto& [column, code] : options.reason_codes()) {
    if (!Trim(code).empty()) continue;
    return InvalidArgument(Option("options.reason_codes"), " for ", QuoteText(column), " is empty");
  }
  if (options.monotone().empty()) return absl::OkStatus();
  const Advice monotone = Option("options.monotone");
  for (const auto& [column, direction] : options.monotone()) {
    if (direction == v1::MONOTONE_INCREASE || direction == v1::MONOTONE_DECREASE) continue;
    return InvalidArgument(monotone, " for ", QuoteText(column), " must be increase or decrease");
  }
  const v1::NetworkOptions& network = options.network();
  return Refuse({{Option("options.exact", true), options.exact()},
                 {Option("options.kind", "oblique"), options.kind() == v1::MODEL_KIND_OBLIQUE},
                 {Option("options.kind", "causal"), options.kind() == v1::MODEL_KIND_CAUSAL},
                 {Option("options.recipe", "paper"), options.recipe() == v1::RECIPE_PAPER},
                 {Option("options.network.strict_connections", true), network.strict_connections()},
                 {Option("options.network.oblique_start", true), network.oblique_start()},
                 {Option("start_from"), settings.start != nullptr}},
                {"cannot guarantee ", monotone, "; use ", Option("options.kind", "scorecard"), ", ",
                 Option("options.kind", "cart"), " or the default neural tree"});
}

absl::Status CheckLossOptions(const v1::TrainOptions& options) {
  const v1::Loss loss = options.loss();
  NSNT_RETURN_IF_ERROR(Refuse(
      {{Option("options.tweedie_power"), options.has_tweedie_power() && loss != v1::LOSS_TWEEDIE}},
      {"needs ", Option("options.loss", "tweedie")}));
  if (loss != v1::LOSS_UNSPECIFIED) {
    const Advice why("cannot go with ", Option("options.loss"),
                     ", which is for predicting a number");
    NSNT_RETURN_IF_ERROR(Refuse(
        {{Option("options.task", "classification"), options.task() == v1::TASK_CLASSIFICATION},
         {Option("options.kind", "causal"), options.kind() == v1::MODEL_KIND_CAUSAL}},
        why));
    NSNT_RETURN_IF_ERROR(RefuseClassOptions(options, why));
  }
  if (loss == v1::LOSS_UNSPECIFIED || loss == v1::LOSS_SQUARED) {
    return Refuse({{Option("options.exposure"), !options.exposure().empty()}},
                  {"needs ", Option("options.loss", "poisson"), ", ",
                   Option("options.loss", "gamma"), " or ", Option("options.loss", "tweedie")});
  }
  return Refuse({{Option("options.kind", "oblique"), options.kind() == v1::MODEL_KIND_OBLIQUE},
                 {Option("options.recipe", "paper"), options.recipe() == v1::RECIPE_PAPER},
                 {Option("options.teacher"), !options.teacher().empty()}},
                {"fits a number only by ", Option("options.loss", "squared")});
}

absl::Status CheckObliqueOptions(const v1::TrainOptions& options) {
  const v1::ObliqueOptions& oblique = options.oblique();
  if (options.kind() == v1::MODEL_KIND_OBLIQUE || options.network().oblique_start()) {
    const bool data_driven = oblique.directions() == v1::DIRECTION_SEARCH_DATA_DRIVEN;
    return Refuse(
        {{Option("options.oblique.separate_sample"), oblique.separate_sample() && !data_driven}},
        {"needs ", Option("options.oblique.directions", "data-driven")});
  }
  return Refuse({{Option("options.oblique.directions"),
                  oblique.directions() != v1::DIRECTION_SEARCH_UNSPECIFIED},
                 {Option("options.oblique.max_split_features"), oblique.has_max_split_features()},
                 {Option("options.oblique.separate_sample"), oblique.separate_sample()}},
                {"needs ", Option("options.kind", "oblique"), " or ",
                 Option("options.network.oblique_start", true)});
}

absl::Status CheckCausalOptions(const v1::TrainOptions& options) {
  const v1::CausalOptions& causal = options.causal();
  const Advice kind = Option("options.kind", "causal");
  if (options.kind() == v1::MODEL_KIND_CAUSAL) {
    NSNT_RETURN_IF_ERROR(Refuse(
        {{kind, causal.treatment().empty()}},
        {"needs ", Option("options.causal.treatment"), ", the column that names each row's arm"}));
    const Advice why("is not for ", kind, ", which predicts an effect");
    NSNT_RETURN_IF_ERROR(Refuse({{Option("options.teacher"), !options.teacher().empty()}}, why));
    v1::TrainOptions others = options;
    others.clear_positive_class();
    return RefuseClassOptions(others, why);
  }
  return Refuse(
      {{Option("options.causal.treatment"), !causal.treatment().empty()},
       {Option("options.causal.control_arm"), !causal.control_arm().empty()},
       {Option("options.causal.treated_arm"), !causal.treated_arm().empty()},
       {Option("options.causal.estimator"), causal.estimator() != v1::EFFECT_ESTIMATOR_UNSPECIFIED},
       {Option("options.causal.treatment_share"), causal.has_treatment_share()}},
      {"needs ", kind});
}

}  // namespace

v1::ModelKind KindOf(const v1::TrainOptions& options) {
  return options.kind() == v1::MODEL_KIND_UNSPECIFIED ? v1::MODEL_KIND_NEURAL_TREE : options.kind();
}

absl::Status RefuseClassOptions(const v1::TrainOptions& options, const Advice& why) {
  return Refuse({{Option("options.class_weights"), !options.class_weights().empty()},
                 {Option("options.positive_class"), !options.positive_class().empty()},
                 {Option("options.threshold"), options.has_threshold()},
                 {Option("options.balanced"), options.balanced()}},
                why);
}

absl::Status CheckOptions(const v1::TrainOptions& options, const TrainSettings& settings) {
  NSNT_RETURN_IF_ERROR(Refuse({{Option("options.target"), options.target().empty()}},
                              "must name the column to predict"));
  NSNT_RETURN_IF_ERROR(CheckChoices(options));
  NSNT_RETURN_IF_ERROR(CheckRanges(options, settings));
  NSNT_RETURN_IF_ERROR(CheckPruningOptions(options));
  NSNT_RETURN_IF_ERROR(CheckNeuralOptions(options, settings));
  NSNT_RETURN_IF_ERROR(CheckObliqueOptions(options));
  NSNT_RETURN_IF_ERROR(CheckCausalOptions(options));
  NSNT_RETURN_IF_ERROR(CheckColumnOptions(options, settings));
  NSNT_RETURN_IF_ERROR(CheckLossOptions(options));
  if (options.task() == v1::TASK_REGRESSION) {
    return RefuseClassOptions(options, {"is not for ", Option("options.task", "regression")});
  }
  return Refuse({{Option("options.balanced"), options.balanced() && options.has_threshold()}},
                {"sets the threshold itself; leave out it or ", Option("options.threshold")});
}

}  // namespace nsnt
