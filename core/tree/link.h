#ifndef NSNT_CORE_TREE_LINK_H_
#define NSNT_CORE_TREE_LINK_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace nsnt {

// What the scores of a tree or network mean.
enum class Link : uint8_t {
  kIdentity,  // One score: the predicted number or treatment effect.
  kShares,    // A score a class: its probability.
  kLogistic,  // One score for two classes: the log-odds of the second.
  kSoftmax,   // A score a class: its log-probability, up to a constant.
};

// The link that a smooth model uses for `classes` classes; 0 stands for regression.
Link SmoothLink(int classes);

// How many scores a model with `link` gives a row.
int ScoreCount(Link link, int classes);

// Writes the prediction, or each class's probability, for one row's `scores`.
void ApplyLink(Link link, std::span<const double> scores, std::span<double> outputs);

// Scores, or outputs, of many rows: `width` numbers a row, row after row.
struct ScoreMatrix {
  ScoreMatrix() = default;
  ScoreMatrix(size_t rows, size_t columns) : width(columns), values(rows * columns) {}

  size_t width = 1;
  std::vector<double> values;

  size_t RowCount() const { return values.size() / width; }
  std::span<double> Row(size_t row) { return {values.data() + row * width, width}; }
  std::span<const double> Row(size_t row) const { return {values.data() + row * width, width}; }
};

// The loss that training minimises: squared error, or the negative log probability of the class.
double Loss(Link link, std::span<const double> scores, double target);

}  // namespace nsnt

#endif  // NSNT_CORE_TREE_LINK_H_
