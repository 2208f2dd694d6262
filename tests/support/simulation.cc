#include "tests/support/simulation.h"

#include <cmath>
#include <string>
#include <utility>

#include "core/data/describe.h"
#include "core/tree/growth.h"

namespace nsnt {

Dataset NumericDataset(std::vector<std::vector<double>> columns, std::vector<double> target) {
  Dataset data{
      .schema = {.target = "y"}, .table = {std::move(columns)}, .target = std::move(target)};
  for (const std::vector<double>& column : data.table.columns) {
    const std::string index = std::to_string(data.schema.features.size());
    data.schema.features.push_back(Describe({.name = "x" + index}, column));
  }
  data.weights.assign(data.RowCount(), 1);
  return data;
}

Dataset UniformDataset(size_t rows, int features, const RowFunction& mean, double noise,
                       Random& random) {
  Table table{std::vector(features, std::vector<double>(rows))};
  std::vector<double> target(rows);
  for (size_t row = 0; row < rows; ++row) {
    for (std::vector<double>& column : table.columns) column[row] = random.Uniform();
    target[row] = mean(table.Row(row)) + noise * random.Normal();
  }
  return NumericDataset(std::move(table.columns), std::move(target));
}

Dataset AsTrial(Dataset data, double share, const RowFunction& effect, Random& random) {
  data.schema.treatment = "arm";
  data.schema.control_arm = "0";
  data.schema.treated_arm = "1";
  for (size_t row = 0; row < data.RowCount(); ++row) {
    data.treated.push_back(random.Uniform() < share ? 1 : 0);
    if (data.treated.back() == 1) data.target[row] += effect(data.table.Row(row));
  }
  return data;
}

RowFunction RandomRidge(int features, Random& random) {
  std::vector<double> direction(features);
  double length = 0;
  for (double& weight : direction) {
    weight = random.Normal();
    length = std::hypot(length, weight);
  }
  return [direction, length](Table::RowView row) {
    double distance = 0;
    for (size_t i = 0; i < direction.size(); ++i) distance += direction[i] * (row[i] - 0.5);
    return std::sin(6 * distance / length);
  };
}

std::vector<double> MeanByLeaf(const Tree& tree, const Table& population,
                               const RowFunction& function) {
  std::vector<double> means;
  for (const RowList& rows : RowsByLeaf(tree, population, AllRows(population.RowCount()))) {
    double sum = 0;
    for (const RowIndex row : rows) sum += function(population.Row(row));
    means.push_back(sum / static_cast<double>(rows.size()));
  }
  return means;
}

double MeanSquaredError(const Tree& tree, const Dataset& data) {
  double squares = 0;
  for (size_t row = 0; row < data.RowCount(); ++row) {
    const Leaf& leaf = tree.leaves[tree.FindLeaf(data.table.Row(row))];
    squares += std::pow(leaf.scores.front().intercept - data.target[row], 2);
  }
  return squares / static_cast<double>(data.RowCount());
}

}  // namespace nsnt
