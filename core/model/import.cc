#include "core/model/import.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/data/describe.h"
#include "core/data/schema_proto.h"
#include "core/data/text.h"
#include "core/model/check.h"
#include "core/model/leaf_flags.h"

namespace nsnt {
namespace {

absl::Status Invalid(int node, absl::string_view fault) {
  return absl::InvalidArgumentError(absl::StrCat("node ", node, " of the tree ", fault));
}

bool HasValues(const v1::OutsideNode& node) { return !node.values().empty(); }

absl::StatusOr<Schema> ReadSchema(v1::Schema message) {
  if (!message.treatment().empty()) {
    return absl::InvalidArgumentError("an imported tree cannot have a treatment column");
  }
  if (message.task() == v1::TASK_UNSPECIFIED) {
    message.set_task(message.classes().empty() ? v1::TASK_REGRESSION : v1::TASK_CLASSIFICATION);
  }
  for (v1::Feature& feature : *message.mutable_features()) {
    if (feature.type() == v1::FEATURE_TYPE_UNSPECIFIED) feature.set_type(v1::FEATURE_TYPE_NUMERIC);
    if (feature.spread() != 0) continue;
    feature.set_spread(1);
    if (feature.type() == v1::FEATURE_TYPE_CATEGORICAL) continue;
    feature.set_min(-DBL_MAX);
    feature.set_max(DBL_MAX);
  }
  return FromProto(message);
}

// Where the data is unknown, a feature's thresholds give the best idea of its center and scale.
void GuessStatistics(const v1::Schema& given, const Tree& tree, Schema& schema) {
  std::vector<std::vector<double>> thresholds(schema.features.size());
  for (const Split& split : tree.splits) {
    if (split.kind == Split::Kind::kAxis) thresholds[split.feature].push_back(split.threshold);
  }
  for (int index = 0; index < schema.FeatureCount(); ++index) {
    if (given.features(index).spread() != 0 || thresholds[index].empty()) continue;
    const Feature guess = Describe({}, thresholds[index]);
    schema.features[index].typical = guess.typical;
    schema.features[index].spread = guess.spread;
  }
}

// The least double that is `bound` or more once it is rounded to float32.
double LeastRoundingUpTo(double bound) {
  if (std::abs(bound) >= FLT_MAX) return bound;
  auto above = static_cast<float>(bound);
  if (above < bound) above = std::nextafter(above, FLT_MAX);
  const double tie = std::midpoint<double>(std::nextafter(above, -FLT_MAX), above);
  return static_cast<float>(tie) == above ? tie : std::nextafter(tie, DBL_MAX);
}

// The least value that the outside tree sends right.
double Boundary(const v1::OutsideTree& outside, double threshold) {
  if (outside.equal_goes_left()) threshold = std::nextafter(threshold, HUGE_VAL);
  return outside.float32_inputs() ? LeastRoundingUpTo(threshold) : threshold;
}

absl::StatusOr<Split> ReadCategorySplit(const v1::OutsideNode& node, int index,
                                        const Feature& feature) {
  absl::flat_hash_set<std::string> left(node.left_categories().begin(),
                                        node.left_categories().end());
  Split split{.kind = Split::Kind::kCategory,
              .feature = node.feature(),
              .missing_right = !node.missing_left(),
              .unseen_right = true};
  for (const std::string& label : feature.categories) {
    split.right_categories.push_back(left.erase(label) == 0);
  }
  if (node.left_categories().empty() || !left.empty()) {
    return Invalid(
        index, absl::StrCat("needs left_categories from among those of ", QuoteText(feature.name)));
  }
  return split;
}

absl::StatusOr<Split> ImportSplit(const v1::OutsideTree& outside, int index, const Schema& schema) {
  const v1::OutsideNode& node = outside.nodes(index);
  if (node.feature() < 0 || node.feature() >= schema.FeatureCount()) {
    return Invalid(index, "tests a feature that the schema lacks");
  }
  const Feature& feature = schema.features[node.feature()];
  if (feature.IsCategorical()) return ReadCategorySplit(node, index, feature);
  if (!node.left_categories().empty()) {
    return Invalid(index,
                   absl::StrCat("has categories, but ", QuoteText(feature.name), " has none"));
  }
  if (node.threshold() == HUGE_VAL && !node.missing_left()) {
    return Split{.kind = Split::Kind::kMissing, .feature = node.feature()};
  }
  if (!(std::abs(node.threshold()) < DBL_MAX)) return Invalid(index, "needs a finite threshold");
  return Split{.feature = node.feature(),
               .threshold = Boundary(outside, node.threshold()),
               .missing_right = !node.missing_left()};
}

// A leaf's number, or its classes' shares.
absl::StatusOr<std::vector<double>> ReadOutputs(const v1::OutsideNode& node, int index,
                                                const Schema& schema) {
  std::vector<double> values(node.values().begin(), node.values().end());
  if (node.support() < 1) return Invalid(index, "is a leaf, and needs a support of 1 or more");
  if (!schema.IsClassification()) {
    if (values.size() == 1 && std::isfinite(values[0])) return values;
    return Invalid(index, "needs one finite value, as the schema has no classes");
  }
  const double total = std::accumulate(values.begin(), values.end(), 0.0);
  if (values.size() != schema.classes.size() || !std::isnormal(total) ||
      std::ranges::min(values) < 0) {
    return Invalid(index, "needs a count or share for each class: none negative, and not all 0");
  }
  for (double& value : values) value /= total;
  return values;
}

void AddLeaf(const std::vector<double>& outputs, int64_t support, Model& model) {
  Leaf& leaf = model.predictor.tree.leaves.emplace_back();
  v1::LeafEvidence& evidence = model.evidence.emplace_back();
  evidence.set_support(support);
  evidence.mutable_outcome()->set_sample(v1::SAMPLE_TRAINING);
  for (const double output : outputs) {
    leaf.scores.push_back({.intercept = output});
    evidence.add_typical_outputs(output);
    evidence.add_mean_scores(output);
    v1::Interval& range = *evidence.add_output_ranges();
    range.set_lower(output);
    range.set_upper(output);
  }
  // The first class wins a tie, whereas the second wins at the threshold itself.
  if (outputs.size() == 2 && outputs[1] == 0.5) model.decision.threshold = std::nextafter(0.5, 1);
}

// Walks the nodes depth first, which numbers the leaves from left to right.
absl::Status ReadNodes(const v1::OutsideTree& outside, Model& model) {
  struct Visit {
    int node;
    int parent;  // A split of the new tree; none for the root.
    NodeId Children::* side;
  };
  Tree& tree = model.predictor.tree;
  tree.leaves.clear();
  std::vector<bool> seen(outside.nodes_size());
  seen[0] = true;
  for (std::vector<Visit> pending = {{0, -1, nullptr}}; !pending.empty();) {
    const auto [index, parent, side] = pending.back();
    pending.pop_back();
    const v1::OutsideNode& node = outside.nodes(index);
    const NodeId id = HasValues(node) ? LeafNode(tree.LeafCount()) : tree.SplitCount();
    if (parent >= 0) tree.children[parent].*side = id;
    if (HasValues(node)) {
      NSNT_ASSIGN_OR_RETURN(const auto outputs, ReadOutputs(node, index, model.schema));
      AddLeaf(outputs, node.support(), model);
      continue;
    }
    NSNT_ASSIGN_OR_RETURN(tree.splits.emplace_back(), ImportSplit(outside, index, model.schema));
    tree.children.emplace_back();
    for (const Visit child :
         {Visit{node.right(), id, &Children::right}, Visit{node.left(), id, &Children::left}}) {
      if (child.node < 0 || child.node >= outside.nodes_size() || seen[child.node]) {
        return Invalid(index, "needs either values, or two children that have no other parent");
      }
      seen[child.node] = true;
      pending.push_back(child);
    }
  }
  const auto unseen = std::find(seen.begin(), seen.end(), false);
  if (unseen == seen.end()) return absl::OkStatus();
  return Invalid(static_cast<int>(unseen - seen.begin()), "cannot be reached from the root");
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Model>> ImportTree(const v1::OutsideTree& outside) {
  if (outside.nodes().empty()) return absl::InvalidArgumentError("the tree has no nodes");
  auto model = std::make_shared<Model>();
  NSNT_ASSIGN_OR_RETURN(model->schema, ReadSchema(outside.schema()));
  if (model->schema.HasLogLink()) {
    return absl::InvalidArgumentError(
        "an outside tree's leaves are its predictions, so its schema has no loss");
  }
  model->predictor.objective = ChooseObjective(model->schema).OfLeafMeans();
  model->options.set_kind(v1::MODEL_KIND_CART);
  model->options.set_target(model->schema.target);
  NSNT_RETURN_IF_ERROR(ReadNodes(outside, *model));
  NSNT_RETURN_IF_ERROR(CheckModel(*model));  // Before the supports are summed.
  GuessStatistics(outside.schema(), model->predictor.tree, model->schema);

  std::vector<int64_t> supports;
  for (const v1::LeafEvidence& evidence : model->evidence) supports.push_back(evidence.support());
  FlagDoubtfulLeaves(supports, *model);
  model->report.set_training_rows(std::reduce(supports.begin(), supports.end()));
  model->report.set_sample(v1::SAMPLE_TRAINING);
  model->report.set_rule_fidelity(1);
  model->report.add_notices("this tree was trained elsewhere, so it has no scores until evaluated");
  NSNT_RETURN_IF_ERROR(CheckModel(*model));
  return model;
}

}  // namespace nsnt
