#include "core/tree/oblique/node_sample.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <utility>

namespace nsnt {
namespace {

// These bound the cost of a node, however long and wide the table is.
constexpr size_t kMostRows = 16'384;
constexpr size_t kMostColumns = 48;
// With fewer rows for each column, some direction always separates the rows by chance.
constexpr size_t kRowsPerColumn = 3;

ObliqueCriterion SampleCriterion(const ObliqueCriterion& criterion, Random& random) {
  const auto weighs = [](const ObliqueCriterion::Member& member) { return member.weight > 0; };
  const auto weighted = static_cast<size_t>(std::ranges::count_if(criterion.members, weighs));
  ObliqueCriterion sample{.kind = criterion.kind, .outputs = criterion.outputs};
  double weight = 0;
  double largest = 0;
  for (const ObliqueCriterion::Member& member : criterion.members) {
    if (!weighs(member) || random.Below(weighted) >= kMostRows) continue;
    sample.members.push_back(member);
    weight += member.weight;
    largest = std::max(largest, std::abs(member.value));
  }
  if (largest == 0) return {};
  for (ObliqueCriterion::Member& member : sample.members) {
    member.weight /= weight;
    member.value /= largest;
  }
  const size_t rows = sample.members.size();
  sample.min_child_rows =
      std::max<size_t>(1, criterion.min_child_rows * rows / criterion.members.size());
  const double sampled_share = static_cast<double>(rows) / static_cast<double>(weighted);
  sample.term_price = criterion.term_price * sampled_share / (weight * largest * largest);
  return sample;
}

struct Column {
  Term term;
  Eigen::VectorXf values;
  Eigen::VectorXd response;
};

std::optional<Column> Standardize(const Table& table, Term term, const ObliqueCriterion& criterion,
                                  const Eigen::ArrayXd& weights) {
  const std::vector<double>& cells = table.columns[term.feature];
  const double origin = term.Input(cells[criterion.members.front().row]);
  Eigen::ArrayXd values(weights.size());
  for (Eigen::Index i = 0; i < values.size(); ++i) {
    values[i] = term.Input(cells[criterion.members[i].row]) - origin;
  }
  values -= (weights * values).sum();
  const double variance = (weights * values.square()).sum();
  if (!std::isnormal(variance)) return std::nullopt;
  term.coefficient = 1 / std::sqrt(variance);
  values *= term.coefficient;

  Eigen::VectorXd response = Eigen::VectorXd::Zero(static_cast<Eigen::Index>(criterion.outputs));
  for (Eigen::Index i = 0; i < values.size(); ++i) {
    const ObliqueCriterion::Member& member = criterion.members[i];
    response[member.output] += member.weight * member.value * values[i];
  }
  return Column{term, values.cast<float>(), std::move(response)};
}

}  // namespace

std::optional<NodeSample> SampleNode(const Table& table, const std::vector<Term>& terms,
                                     const ObliqueCriterion& criterion, Random& random) {
  NodeSample sample{.criterion = SampleCriterion(criterion, random)};
  const std::vector<ObliqueCriterion::Member>& members = sample.criterion.members;
  const size_t most_columns = std::min(kMostColumns, members.size() / kRowsPerColumn);
  if (most_columns < 2) return std::nullopt;
  Eigen::ArrayXd weights(std::ssize(members));
  Eigen::ArrayXd output_weights =
      Eigen::ArrayXd::Zero(static_cast<Eigen::Index>(criterion.outputs));
  for (Eigen::Index i = 0; i < weights.size(); ++i) {
    weights[i] = members[i].weight;
    output_weights[members[i].output] += members[i].weight;
  }
  const Eigen::ArrayXd output_scales = (output_weights > 0).select(output_weights.rsqrt(), 0);

  std::multimap<double, Column, std::greater<>> kept;  // By association with the response.
  for (const Term& term : terms) {
    std::optional<Column> column = Standardize(table, term, sample.criterion, weights);
    if (!column) continue;
    column->response.array() *= output_scales;
    const double relevance = column->response.squaredNorm();
    kept.emplace(relevance, *std::move(column));
    if (kept.size() > most_columns) kept.erase(std::prev(kept.end()));
  }
  if (kept.empty()) return std::nullopt;

  sample.columns.resize(weights.size(), std::ssize(kept));
  sample.response.resize(std::ssize(kept), output_weights.size());
  for (const auto& [relevance, column] : kept) {
    sample.columns.col(std::ssize(sample.terms)) = column.values;
    sample.response.row(std::ssize(sample.terms)) = column.response;
    sample.terms.push_back(column.term);
  }
  const Eigen::MatrixXd weighted = sample.columns.cast<double>().array().colwise() * weights.sqrt();
  sample.correlation = weighted.transpose().lazyProduct(weighted);
  return sample;
}

}  // namespace nsnt
