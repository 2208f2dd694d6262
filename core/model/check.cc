#include "core/model/check.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/base/status_macros.h"
#include "core/model/card_lines.h"
#include "core/model/card_points.h"
#include "core/model/monotone.h"
#include "core/model/policy.h"
#include "core/model/require.h"
#include "core/model/rule_patterns.h"

namespace nsnt {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// Listing rules takes time and memory in proportion to the sum of the leaves' depths.
constexpr int64_t kMaxPathSteps = int64_t{1} << 25;
// Keeps sums of counts far from overflow.
constexpr int64_t kMaxCount = int64_t{1} << 36;
bool AreSound(const std::vector<Term>& terms, const Schema& schema) {
  return std::ranges::all_of(terms, [&](const Term& term) {
    if (!Finite({term.fill, term.coefficient, term.mean})) return false;
    if (!IsFeature(schema, term.feature)) return false;
    const Feature& feature = schema.features[term.feature];
    switch (term.kind) {
      case Term::Kind::kValue:
        return IsNumber(schema, term.feature) && term.codes == feature.special_codes;
      case Term::Kind::kCategory:
        return IsCategory(schema, term.feature, term.category) && term.codes.empty();
      case Term::Kind::kMissing:
        return term.codes.empty();
      case Term::Kind::kCode:
        return term.codes.size() == 1 && feature.IsSpecial(term.codes.front());
    }
    return false;
  });
}

bool IsSound(const Split& split, const Schema& schema) {
  if (!IsFeature(schema, split.feature) || !std::isfinite(split.threshold)) return false;
  if (split.terms.empty() == (split.kind == Split::Kind::kOblique)) return false;
  const Feature& feature = schema.features[split.feature];
  const bool is_code = split.kind == Split::Kind::kCode;
  if (is_code ? split.codes.size() != 1 : split.kind != Split::Kind::kAxis && !split.codes.empty())
    return false;
  const auto is_special = [&](double code) { return feature.IsSpecial(code); };
  if (!std::ranges::all_of(split.codes, is_special) ||
      !std::ranges::includes(feature.special_codes, split.codes) ||
      !std::ranges::is_sorted(split.codes))
    return false;
  if (split.kind == Split::Kind::kCategory) {
    return feature.IsCategorical() && split.right_categories.size() == feature.categories.size();
  }
  if (split.kind == Split::Kind::kAxis && feature.IsCategorical()) return false;
  return split.right_categories.empty() && AreSound(split.terms, schema);
}

bool IsSound(const Formula& formula, Link link, const Schema& schema) {
  if (!std::isfinite(formula.intercept) || !(formula.lower <= formula.upper)) return false;
  if (!formula.terms.empty()) {
    return link != Link::kShares && Finite({formula.lower, formula.upper}) &&
           AreSound(formula.terms, schema);
  }
  if (formula.intercept < formula.lower || formula.intercept > formula.upper) return false;
  return link != Link::kShares || (formula.intercept >= 0 && formula.intercept <= 1 + 1e-9);
}

// Each node but the root is the child of exactly one earlier split.
absl::Status CheckNodes(const Tree& tree) {
  NSNT_RETURN_IF_ERROR(Require(
      tree.leaves.size() == tree.splits.size() + 1 && tree.children.size() == tree.splits.size(),
      "the tree does not have one leaf more than it has splits"));
  std::vector<int64_t> split_depths(tree.splits.size());
  std::vector<int64_t> leaf_depths(tree.leaves.size());
  for (int split = 0; split < tree.SplitCount(); ++split) {
    for (const NodeId child : {tree.children[split].left, tree.children[split].right}) {
      std::vector<int64_t>& depths = IsLeaf(child) ? leaf_depths : split_depths;
      const int index = IsLeaf(child) ? LeafIndex(child) : child;
      NSNT_RETURN_IF_ERROR(Require(
          IsIndex(index, depths.size()) && depths[index] == 0 && (IsLeaf(child) || child > split),
          "the nodes do not form a tree"));
      depths[index] = split_depths[split] + 1;
    }
  }
  return Require(std::reduce(leaf_depths.begin(), leaf_depths.end()) <= kMaxPathSteps,
                 "the tree's paths have more than 2^25 steps in all");
}

absl::Status CheckPredictor(const Predictor& predictor, const Schema& schema) {
  const Link link = predictor.objective.link;
  NSNT_RETURN_IF_ERROR(Require(predictor.objective.IsValid(), "the link does not suit the target"));
  NSNT_RETURN_IF_ERROR(CheckNodes(predictor.tree));
  for (const Split& split : predictor.tree.splits) {
    NSNT_RETURN_IF_ERROR(Require(IsSound(split, schema), "a split does not suit the features"));
  }
  const int scores = predictor.objective.ScoreCount();
  for (const Leaf& leaf : predictor.tree.leaves) {
    NSNT_RETURN_IF_ERROR(Require(std::ssize(leaf.scores) == (predictor.IsExact() ? scores : 0),
                                 "a leaf has the wrong number of scores"));
    for (const Formula& formula : leaf.scores) {
      NSNT_RETURN_IF_ERROR(Require(IsSound(formula, link, schema), "a leaf's score is invalid"));
    }
  }
  const bool may_have_floor =
      predictor.objective.task == Task::kRegression && link == Link::kIdentity;
  NSNT_RETURN_IF_ERROR(Require(
      predictor.floor == -HUGE_VAL || (may_have_floor && std::abs(predictor.floor) < kMaxScore),
      "the floor is invalid, or the model cannot have one"));
  return predictor.shape->Check(predictor, schema);
}

bool IsSound(const DecisionRule& decision, const Schema& schema) {
  const std::vector<double>& factors = decision.class_factors;
  return IsIndex(decision.positive_class, 2) && decision.threshold >= 0 &&
         decision.threshold <= 1 && (factors.empty() || factors.size() == schema.classes.size()) &&
         std::ranges::all_of(factors, [](double f) { return std::isfinite(f) && f >= 0; });
}

bool HasSoundValues(const Message& message);

// `index` is that of an entry of a repeated field, and is otherwise unused.
bool IsSoundValue(const Message& message, const FieldDescriptor* field, int index) {
  const google::protobuf::Reflection& fields = *message.GetReflection();
  const bool repeated = field->is_repeated();
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return std::isfinite(repeated ? fields.GetRepeatedDouble(message, field, index)
                                    : fields.GetDouble(message, field));
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return HasSoundValues(repeated ? fields.GetRepeatedMessage(message, field, index)
                                     : fields.GetMessage(message, field));
    case FieldDescriptor::CPPTYPE_INT64:
      return repeated || static_cast<uint64_t>(fields.GetInt64(message, field)) <= kMaxCount;
    case FieldDescriptor::CPPTYPE_ENUM:
      return repeated ||
             field->enum_type()->FindValueByNumber(fields.GetEnumValue(message, field)) != nullptr;
    default:
      return true;
  }
}

// Every number is finite, every count is plausible and every enum value is known.
bool HasSoundValues(const Message& message) {
  std::vector<const FieldDescriptor*> present;
  message.GetReflection()->ListFields(message, &present);
  for (const FieldDescriptor* field : present) {
    const int size = field->is_repeated() ? message.GetReflection()->FieldSize(message, field) : 1;
    for (int index = 0; index < size; ++index) {
      if (!IsSoundValue(message, field, index)) return false;
    }
  }
  return true;
}

bool IsSound(const v1::LeafEvidence& evidence, const Model& model) {
  const Objective& objective = model.predictor.objective;
  const int outputs = objective.OutputCount();
  const v1::Outcome& outcome = evidence.outcome();
  return HasSoundValues(evidence) && evidence.typical_outputs_size() == outputs &&
         evidence.output_ranges_size() == outputs &&
         evidence.mean_scores_size() == objective.ScoreCount() &&
         outcome.means_size() == (outcome.rows() > 0 ? outputs : 0) &&
         (outcome.intervals().empty() || outcome.intervals_size() == outcome.means_size()) &&
         evidence.has_effect() != model.schema.treatment.empty();
}

absl::Status CheckIntervals(const Model& model) {
  const OutcomeIntervals& intervals = model.intervals;
  const std::vector<double>& multiples = intervals.multiples;
  if (multiples.empty()) return absl::OkStatus();
  NSNT_RETURN_IF_ERROR(Require(
      model.predictor.objective.task == Task::kRegression && std::isfinite(intervals.log_spread) &&
          std::ranges::all_of(multiples, [](double m) { return std::isfinite(m) && m >= 0; }) &&
          std::ranges::is_sorted(multiples),
      "the intervals are invalid, or the model cannot have any"));
  const Schema schema = SpreadSchema(model.schema);
  for (const Tree& tree : intervals.trees) {
    NSNT_RETURN_IF_ERROR(CheckPredictor({.tree = tree}, schema));
  }
  return absl::OkStatus();
}

absl::Status CheckEvidence(const Model& model) {
  NSNT_RETURN_IF_ERROR(Require(model.evidence.size() == model.predictor.tree.leaves.size(),
                               "the leaves and their evidence differ in number"));
  bool supported = false;
  for (const v1::LeafEvidence& evidence : model.evidence) {
    NSNT_RETURN_IF_ERROR(Require(IsSound(evidence, model), "a leaf's evidence is invalid"));
    supported |= evidence.support() > 0;
  }
  return Require(supported, "no leaf has any support");
}

bool IsSound(const v1::CardStatistics& statistics, const Model& model) {
  const Predictor& predictor = model.predictor;
  const Scorecard& card = predictor.shape->Curves();
  const int scores = predictor.objective.ScoreCount();
  if (card.weights.empty() || !HasSoundValues(statistics) || statistics.score_spread() < 0 ||
      statistics.curve_means_size() != std::ssize(card.items) * scores ||
      statistics.ordinary_size() != model.schema.FeatureCount() ||
      statistics.rules_size() != predictor.tree.LeafCount() ||
      (!statistics.lines().empty() &&
       statistics.lines_size() != std::ssize(CardLines(predictor)))) {
    return false;
  }
  const RulePatterns patterns(predictor.tree);
  for (int index = 0; const v1::RuleStatistics& rule : statistics.rules()) {
    const auto suits = [&](const v1::CurveByPattern& curve) {
      return curve.excess().empty() || curve.excess_size() == rule.shares_size();
    };
    if (rule.shares_size() != patterns.PatternCount(index) ||
        rule.curves_size() != std::ssize(WeightedItems(card, index)) * scores ||
        !std::all_of(rule.curves().begin(), rule.curves().end(), suits)) {
      return false;
    }
    ++index;
  }
  return true;
}

}  // namespace

absl::Status CheckModel(const Model& model) {
  NSNT_RETURN_IF_ERROR(CheckPredictor(model.predictor, model.schema));
  NSNT_RETURN_IF_ERROR(
      Require(IsSound(model.decision, model.schema), "the decision rule is invalid"));
  NSNT_RETURN_IF_ERROR(CheckEvidence(model));
  NSNT_RETURN_IF_ERROR(CheckIntervals(model));
  NSNT_RETURN_IF_ERROR(Require(!model.card_statistics || IsSound(*model.card_statistics, model),
                               "the scorecard's statistics do not suit it"));
  NSNT_RETURN_IF_ERROR(
      Require((model.options.kind() == v1::MODEL_KIND_CAUSAL) != model.schema.treatment.empty(),
              "the model's kind does not suit its columns"));
  NSNT_RETURN_IF_ERROR(Require(
      model.reason_codes.empty() || model.reason_codes.size() == model.schema.features.size(),
      "the features and their reason codes differ in number"));
  NSNT_RETURN_IF_ERROR(CheckPolicy(model));
  NSNT_RETURN_IF_ERROR(CheckTrends(InLogOdds(model.predictor), model.schema, model.trends));
  return Require(HasSoundValues(model.options) && HasSoundValues(model.report),
                 "the options or the report hold an invalid value");
}

}  // namespace nsnt
