#ifndef NSNT_CORE_NETWORK_EXAMPLES_H_
#define NSNT_CORE_NETWORK_EXAMPLES_H_

#include <cstddef>
#include <vector>

#include "core/data/table.h"
#include "core/network/flat_network.h"
#include "core/network/spec.h"
#include "core/objective/objective.h"

namespace nsnt {

// Training rows as the kernels take them: standardised, in float32, and row by row, since batches
// draw rows at random. Row weights are rescaled to a mean of 1.
class Examples {
 public:
  // Every row of `data`, for networks with these feature scales and this output scale.
  Examples(const Dataset& data, const Objective& objective, const std::vector<Scale>& scales,
           Scale output);

  // No rows yet, but room for `capacity` that Append gives, whose mean weight is `mean_weight`.
  Examples(const Objective& objective, std::vector<Scale> scales, Scale output, size_t capacity,
           double mean_weight);

  // Adds `rows` of `table`, each with its weight, and a teacher's number or class probabilities.
  void Append(const Table& table, RowSpan rows, std::span<const double> weights,
              const ScoreMatrix& outputs);

  size_t RowCount() const { return values_.size() / Stride(); }

  const Objective& GetObjective() const { return objective_; }

  // Copies 1 to kBlockRows `rows` into a block for each feature, a block for each output and a
  // block of weights. Each weight is multiplied by `factor`, and is 0 where the block is not
  // filled.
  void Load(RowSpan rows, float factor, Block* cells, Block* targets, Block& weights) const;

 private:
  // Adds a row with its cells and weight, and returns the place for its answers.
  float* AddRow(Table::RowView row, double weight);
  size_t Stride() const { return features_ + answers_ + 1; }

  Objective objective_;
  std::vector<Scale> scales_;
  Scale output_;
  double mean_weight_;
  size_t features_;
  size_t outputs_;
  size_t answers_;  // Numbers stored a row: `outputs_`, or 1 for the index of one of many classes.
  std::vector<float> values_;
};

}  // namespace nsnt

#endif  // NSNT_CORE_NETWORK_EXAMPLES_H_
