#include "core/model/check.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <numeric>
#include <span>
#include <vector>

#include "core/base/status_macros.h"
#include "core/network/flat_network.h"

namespace nsnt {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// Listing rules takes time and memory in proportion to the sum of the leaves' depths.
constexpr int64_t kMaxPathSteps = int64_t{1} << 25;
// Keeps sums of counts far from overflow.
constexpr int64_t kMaxCount = int64_t{1} << 36;
// A little under the greatest float32.
constexpr double kMaxSignal = 1e38;

absl::Status Require(bool holds, const char* fault) {
  return holds ? absl::OkStatus() : absl::InvalidArgumentError(fault);
}

bool Finite(std::initializer_list<double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

bool IsIndex(int index, size_t size) { return index >= 0 && static_cast<size_t>(index) < size; }

bool IsFeature(const Schema& schema, int feature) {
  return IsIndex(feature, schema.features.size());
}

bool IsNumber(const Schema& schema, int feature) {
  return IsFeature(schema, feature) && !schema.features[feature].IsCategorical();
}

bool IsCategory(const Schema& schema, int feature, int category) {
  return IsFeature(schema, feature) &&
         IsIndex(category, schema.features[feature].categories.size());
}

bool AreSound(const std::vector<Term>& terms, const Schema& schema) {
  return std::ranges::all_of(terms, [&](const Term& term) {
    if (!Finite({term.fill, term.coefficient, term.mean})) return false;
    switch (term.kind) {
      case Term::Kind::kValue:
        return IsNumber(schema, term.feature);
      case Term::Kind::kCategory:
        return IsCategory(schema, term.feature, term.category);
      case Term::Kind::kMissing:
        return IsFeature(schema, term.feature);
    }
    return false;
  });
}

bool IsSound(const Split& split, const Schema& schema) {
  if (!IsFeature(schema, split.feature) || !std::isfinite(split.threshold)) return false;
  if (split.terms.empty() == (split.kind == Split::Kind::kOblique)) return false;
  const Feature& feature = schema.features[split.feature];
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
absl::Status CheckShape(const Tree& tree) {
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
  NSNT_RETURN_IF_ERROR(CheckShape(predictor.tree));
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
  if (predictor.IsExact()) return absl::OkStatus();
  const NetworkSpec& spec = predictor.network->Spec();
  NSNT_RETURN_IF_ERROR(CheckNetwork(spec, schema));
  return Require(link != Link::kShares && schema.treatment.empty() &&
                     std::ssize(spec.layers.back().units) == scores,
                 "the network's outputs do not suit the target");
}

bool IsSound(const Input& input, const Schema& schema) {
  if (!(std::abs(input.low) + std::abs(input.high) < kMaxSignal)) return false;
  if (input.kind == Input::Kind::kCategory) {
    return IsCategory(schema, input.feature, input.category);
  }
  if (input.kind == Input::Kind::kMissing) return IsFeature(schema, input.feature);
  return IsNumber(schema, input.feature) &&
         (input.kind != Input::Kind::kRamp || std::abs(input.high - input.low) > 1 / kMaxSignal);
}

// The greatest magnitude that the unit's sum can reach, given that of each signal before its layer.
double Reach(const Unit& unit, std::span<const double> signals) {
  double reach = std::abs(unit.bias);
  for (const auto& [source, weight] : unit.connections) {
    if (!IsIndex(source, signals.size())) return kMaxSignal;
    reach += std::abs(weight) * std::max(1.0, signals[source]);
  }
  return reach;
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

}  // namespace

absl::Status CheckNetwork(const NetworkSpec& spec, const Schema& schema) {
  const auto is_scale = [](Scale s) { return Finite({s.center, s.scale}) && s.scale > 0; };
  NSNT_RETURN_IF_ERROR(
      Require(spec.scales.size() == schema.features.size() &&
                  std::ranges::all_of(spec.scales, is_scale) && is_scale(spec.output) &&
                  Finite({std::abs(spec.output.center) + spec.output.scale * kMaxSignal}),
              "the network's scales are invalid"));
  NSNT_RETURN_IF_ERROR(Require(!spec.layers.empty() && !spec.layers.back().units.empty() &&
                                   spec.layers.back().activation == Layer::Activation::kLinear,
                               "the network does not end in a linear layer"));
  std::vector<double> reaches;  // Bounding every signal rules out overflow, and so NaN.
  for (const Input& input : spec.inputs) {
    NSNT_RETURN_IF_ERROR(Require(IsSound(input, schema), "a network input is invalid"));
    reaches.push_back(input.kind == Input::Kind::kValue ? kCellLimit : 1);
  }
  for (const Layer& layer : spec.layers) {
    const size_t before = reaches.size();
    for (const Unit& unit : layer.units) {
      const double reach = Reach(unit, std::span(reaches).first(before));
      NSNT_RETURN_IF_ERROR(Require(
          (1 + reach) * (1 + std::abs(layer.contrast)) + std::abs(layer.offset) < kMaxSignal,
          "a network unit reads no signal or could overflow"));
      const bool bounded = layer.activation != Layer::Activation::kLinear;
      reaches.push_back(bounded ? 1 + std::abs(layer.offset) : reach);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckModel(const Model& model) {
  NSNT_RETURN_IF_ERROR(CheckPredictor(model.predictor, model.schema));
  NSNT_RETURN_IF_ERROR(
      Require(IsSound(model.decision, model.schema), "the decision rule is invalid"));
  NSNT_RETURN_IF_ERROR(CheckEvidence(model));
  NSNT_RETURN_IF_ERROR(
      Require((model.options.kind() == v1::MODEL_KIND_CAUSAL) != model.schema.treatment.empty(),
              "the model's kind does not suit its columns"));
  return Require(HasSoundValues(model.options) && HasSoundValues(model.report),
                 "the options or the report hold an invalid value");
}

}  // namespace nsnt
