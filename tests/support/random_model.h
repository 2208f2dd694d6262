#ifndef NSNT_TESTS_SUPPORT_RANDOM_MODEL_H_
#define NSNT_TESTS_SUPPORT_RANDOM_MODEL_H_

#include <vector>

#include "core/base/random.h"
#include "core/data/table.h"
#include "core/model/model.h"

namespace nsnt {

struct SampleModel {
  Model model;
  Table rows;  // Its training rows, and rows on its thresholds.
};

// A valid model around `predictor`, with its evidence from `data`.
Model ModelOf(Predictor predictor, v1::ModelKind kind, const Dataset& data);

// The models below have a floor if they predict a number. Unless they have over two classes, they
// rise with the first feature and fall with the second, both of which must be numbers or dates.

// Its curves have jumps, flat pieces and groups of categories, and the last feature but one has
// none. Some of its weights are 0. The first of two classes is the positive one.
Model RandomScorecard(const Dataset& data, int rules, Random& random);

// A network that reads categories through lookups.
Model RandomLookupNetwork(const Dataset& data, Random& random);

// Empty for a shape without a network.
NetworkSpec NetworkOf(const Predictor& predictor);

// WithEdgeRows, and then copies of rows that sit on each knot of a scorecard and one ulp either
// side, or that hold an unseen category.
Table WithEdgeRows(const Dataset& data, const Predictor& predictor);

// Small models of each shape, for a number, two classes and several: first a tree and a trained
// network for each of those targets, then a scorecard and a network with lookups for each.
const std::vector<SampleModel>& SampleModels();

}  // namespace nsnt

#endif  // NSNT_TESTS_SUPPORT_RANDOM_MODEL_H_
