// Simulated tables whose truth is known, for tests and benchmarks of the tree methods.
#ifndef NSNT_TESTS_SUPPORT_SIMULATION_H_
#define NSNT_TESTS_SUPPORT_SIMULATION_H_

#include <cstddef>
#include <functional>
#include <vector>

#include "core/base/random.h"
#include "core/data/table.h"
#include "core/tree/tree.h"

namespace nsnt {

using RowFunction = std::function<double(Table::RowView)>;

// A regression table of the numeric `columns`, named x0, x1, ..., with unit weights.
Dataset NumericDataset(std::vector<std::vector<double>> columns, std::vector<double> target);

// Features that are uniform on [0, 1), and the target `mean` plus normal noise of size `noise`.
Dataset UniformDataset(size_t rows, int features, const RowFunction& mean, double noise,
                       Random& random);

// Makes `data` a randomised trial: treats each row with probability `share`, which adds `effect`.
Dataset AsTrial(Dataset data, double share, const RowFunction& effect, Random& random);

// A ridge function: a wave along a random direction in the space of `features` uniform features.
RowFunction RandomRidge(int features, Random& random);

// The mean of `function` over the rows of `population` in each leaf.
std::vector<double> MeanByLeaf(const Tree& tree, const Table& population,
                               const RowFunction& function);

// The mean squared error of a regression tree on `data`.
double MeanSquaredError(const Tree& tree, const Dataset& data);

}  // namespace nsnt

#endif  // NSNT_TESTS_SUPPORT_SIMULATION_H_
