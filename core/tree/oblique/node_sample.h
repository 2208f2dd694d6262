// Some rows of one node as a small standardised matrix, in which directions are sought.
#ifndef NSNT_CORE_TREE_OBLIQUE_NODE_SAMPLE_H_
#define NSNT_CORE_TREE_OBLIQUE_NODE_SAMPLE_H_

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "core/base/random.h"
#include "core/data/table.h"
#include "core/tree/oblique/criterion.h"
#include "core/tree/tree.h"

namespace nsnt {

struct NodeSample {
  // Over the sampled rows, with weights that sum to 1 and responses of at most 1 in size.
  ObliqueCriterion criterion;
  // What each column holds. Its coefficient is the column's scale: 1 / standard deviation.
  std::vector<Term> terms;
  Eigen::MatrixXf columns;  // A row for each member; weighted mean 0 and variance 1.
  Eigen::MatrixXd correlation;
  // The covariance of each column with each output, over the root of the output's weight.
  Eigen::MatrixXd response;
};

// Samples the weighted members of `criterion`, and keeps those of `terms` that vary among them and
// correlate most with the response. Gives nothing if there are too few of either.
std::optional<NodeSample> SampleNode(const Table& table, const std::vector<Term>& terms,
                                     const ObliqueCriterion& criterion, Random& random);

}  // namespace nsnt

#endif  // NSNT_CORE_TREE_OBLIQUE_NODE_SAMPLE_H_
