#include "tests/support/random_data.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "core/base/decimal.h"
#include "core/data/describe.h"

namespace nsnt {
namespace {

std::vector<std::string> Labels(const std::string& prefix, int count) {
  std::vector<std::string> labels(count);
  for (int i = 0; i < count; ++i) labels[i] = prefix + std::to_string(i);
  return labels;
}

// Adds a feature, and its effect to the target.
void AddFeature(Dataset& data, Feature feature, int index, double missing_share, Random& random) {
  std::vector<double> cells(data.RowCount());
  for (size_t row = 0; row < cells.size(); ++row) {
    if (feature.IsCategorical()) {
      cells[row] = static_cast<double>(random.Below(feature.categories.size()));
      data.target[row] += 0.7 * std::sin(2 * cells[row] + index);
    } else {
      const double draw = random.Normal();
      const double value = draw * std::pow(10, index % 3);
      cells[row] = index == 1 ? std::round(value) : RoundToDigits(value, 5);
      data.target[row] += (index % 2 == 0 ? draw : std::sin(2 * draw)) / (1 + 0.5 * index);
    }
    if (random.Uniform() < missing_share) cells[row] = kMissing;
  }
  data.schema.features.push_back(Describe(std::move(feature), cells));
  data.table.columns.push_back(std::move(cells));
}

std::vector<Term> RandomTerms(const Schema& schema, Random& random) {
  std::vector<Term> terms;
  for (int index = 0; index < schema.FeatureCount(); ++index) {
    if (!terms.empty() && random.Below(2) == 0) continue;
    const Feature& feature = schema.features[index];
    Term term{.feature = index, .coefficient = RoundToDigits(random.Normal() / feature.spread, 3)};
    if (feature.missing_rows > 0 && random.Below(5) == 0) {
      term.kind = Term::Kind::kMissing;
    } else if (feature.IsCategorical()) {
      term.kind = Term::Kind::kCategory;
      term.category = static_cast<int>(random.Below(feature.categories.size()));
    } else {
      term.fill = feature.typical;
    }
    terms.push_back(term);
  }
  return terms;
}

Split RandomSplit(const Schema& schema, bool oblique, Random& random) {
  if (oblique && random.Below(2) == 0) {
    return {.kind = Split::Kind::kOblique,
            .threshold = RoundToDigits(random.Normal(), 2),
            .terms = RandomTerms(schema, random)};
  }
  Split split{.feature = static_cast<int>(random.Below(schema.features.size()))};
  const Feature& feature = schema.features[split.feature];
  if (feature.missing_rows > 0 && random.Below(8) == 0) {
    split.kind = Split::Kind::kMissing;
    return split;
  }
  split.missing_right = random.Below(2) == 0;
  if (feature.IsCategorical()) {
    split.kind = Split::Kind::kCategory;
    split.unseen_right = random.Below(2) == 0;
    for (size_t i = 0; i < feature.categories.size(); ++i) {
      split.right_categories.push_back(random.Below(2) == 0);
    }
  } else {
    split.threshold = RoundToDigits(feature.typical + 0.7 * feature.spread * random.Normal(), 3);
  }
  return split;
}

}  // namespace

Dataset RandomDataset(const DataShape& shape, Random& random) {
  Dataset data{.schema = {.target = "y", .classes = Labels("class", shape.classes)},
               .target = std::vector<double>(shape.rows),
               .weights = std::vector<double>(shape.rows, 1)};
  for (int i = 0; i < shape.numeric; ++i) {
    AddFeature(data, {.name = "x" + std::to_string(i)}, i, shape.missing_share, random);
  }
  for (int i = 0; i < shape.categorical; ++i) {
    AddFeature(data,
               {.name = "c" + std::to_string(i),
                .type = FeatureType::kCategorical,
                .categories = Labels("level", 3 + i)},
               i, shape.missing_share, random);
  }
  for (double& target : data.target) {
    target += 0.1 * random.Normal();
    if (shape.classes > 0) target = std::floor(shape.classes / (1 + std::exp(-target)));
  }
  return data;
}

Tree RandomTree(const Dataset& data, const RandomTreeOptions& shape, Random& random) {
  Tree tree;
  while (tree.LeafCount() < shape.leaves) {
    const int leaf = static_cast<int>(random.Below(tree.leaves.size()));
    tree.SplitLeaf(leaf, RandomSplit(data.schema, shape.oblique, random));
  }
  for (Leaf& leaf : tree.leaves) {
    for (int score = 0; score < shape.scores; ++score) {
      Formula formula{.intercept = RoundToDigits(random.Normal(), 4)};
      if (shape.formulas) formula = {formula.intercept, RandomTerms(data.schema, random), -2, 2.5};
      leaf.scores.push_back(formula);
    }
  }
  return FirstLeaves(tree, shape.leaves);
}

Table WithEdgeRows(const Dataset& data, const Tree& tree) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  Table table = data.table;
  const auto add_copies = [&](int feature, double cell) {
    for (size_t row = 0; row < std::min<size_t>(data.RowCount(), 20); ++row) {
      table.AppendRow(data.table.Row(row));
      table.columns[feature].back() = cell;
    }
  };
  for (const Split& split : tree.splits) {
    if (split.kind == Split::Kind::kCategory) add_copies(split.feature, kUnseenCategory);
    if (split.kind != Split::Kind::kAxis) continue;
    add_copies(split.feature, std::nextafter(split.threshold, -kInfinity));
    add_copies(split.feature, split.threshold);
    add_copies(split.feature, std::nextafter(split.threshold, kInfinity));
  }
  return table;
}

}  // namespace nsnt
