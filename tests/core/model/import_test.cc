#include "core/model/import.h"

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "core/base/random.h"
#include "core/model/model_file.h"
#include "core/model/predict.h"

namespace nsnt {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Its nodes are in neither depth-first nor breadth-first order.
v1::OutsideTree Example() {
  v1::OutsideTree tree;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(
      R"pb(
        schema {
          features { name: "x" }
          features {
            name: "c"
            type: FEATURE_TYPE_CATEGORICAL
            categories: [ "b", "a" ]
          }
          classes: [ "no", "yes" ]
        }
        nodes { left: 4 right: 3 feature: 0 threshold: 1.9 missing_left: true }
        nodes {
          values: [ 5, 5 ]
          support: 10
        }
        nodes {
          values: [ 0, 1 ]
          support: 30
        }
        nodes { left: 2 right: 1 feature: 1 left_categories: "a" }
        nodes {
          values: [ 30, 10 ]
          support: 40
        }
      )pb",
      &tree));
  return tree;
}

TEST(Import, KeepsRoutesSharesSupportAndTies) {
  const std::shared_ptr<const Model> model = ImportTree(Example()).value();
  const Table rows{{{0, kMissing, 1.9, 2, 2, 2}, {0, 0, 1, 0, kMissing, kUnseenCategory}}};
  const auto [predictions, leaves, form] = Predict(*model, {.table = rows}, false);
  EXPECT_THAT(leaves, ElementsAre(0, 0, 1, 2, 2, 2));
  EXPECT_THAT(predictions.prediction().texts(), ElementsAre("no", "no", "yes", "no", "no", "no"));
  EXPECT_THAT(predictions.probabilities(1).numbers(), ElementsAre(0.25, 0.25, 1, 0.5, 0.5, 0.5));
  EXPECT_EQ(model->report.training_rows(), 80);
  EXPECT_EQ(model->evidence[1].support(), 30);
  EXPECT_TRUE(model->evidence[2].thin());
  EXPECT_TRUE(DecodeModel(EncodeModel(*model).bytes).ok());
}

TEST(Import, BoundaryIsTheOutsideTreesToTheLastBit) {
  Random random(3);
  for (int trial = 0; trial < 800; ++trial) {
    const bool equal_goes_left = trial % 2 == 0;
    const bool narrow = trial % 4 < 2;
    double threshold = trial < 8 ? 0 : random.Normal() * std::pow(10, 80 * random.Uniform() - 45);
    if (trial % 8 < 4) threshold = static_cast<float>(threshold);
    const auto goes_right = [&](double value) {
      if (narrow) value = static_cast<float>(value);
      return equal_goes_left ? value > threshold : value >= threshold;
    };
    v1::OutsideTree tree = Example();
    tree.set_equal_goes_left(equal_goes_left);
    tree.set_float32_inputs(narrow);
    tree.mutable_nodes(0)->set_threshold(threshold);
    const double boundary = ImportTree(tree).value()->predictor.tree.splits[0].threshold;
    ASSERT_TRUE(goes_right(boundary)) << trial;
    ASSERT_FALSE(goes_right(std::nextafter(boundary, -HUGE_VAL))) << trial;
  }
}

TEST(Import, InfiniteThresholdSplitsOffTheMissing) {
  v1::OutsideTree tree = Example();
  tree.mutable_nodes(0)->set_threshold(HUGE_VAL);
  tree.mutable_nodes(0)->set_missing_left(false);
  EXPECT_THAT(Answer(ImportTree(tree).value()->predictor, {{{1e308, kMissing}, {1, 1}}}).leaves,
              ElementsAre(0, 1));
}

TEST(Import, FaultsNameTheirNode) {
  using Node = v1::OutsideNode;
  struct Fault {
    int node;
    std::function<void(Node&)> edit;
    const char* message;
  };
  for (const Fault& fault :
       std::vector<Fault>{{3, [](Node& n) { n.set_left(0); }, "node 3"},
                          {0, [](Node& n) { n.set_left(3); }, "node 0"},
                          {3, [](Node& n) { n.set_right(5); }, "node 3"},
                          {0, [](Node& n) { n.set_feature(2); }, "node 0"},
                          {0, [](Node& n) { n.set_threshold(NAN); }, "finite threshold"},
                          {0, [](Node& n) { n.add_left_categories("a"); }, "has none"},
                          {3, [](Node& n) { n.add_left_categories("z"); }, "left_categories"},
                          {1, [](Node& n) { n.add_values(1); }, "node 1"},
                          {1, [](Node& n) { n.set_values(0, -1); }, "node 1"},
                          {2, [](Node& n) { n.set_values(0, NAN); }, "node 2"},
                          {4, [](Node& n) { n.clear_support(); }, "support"},
                          {4, [](Node& n) { n.set_support(INT64_MAX); }, "evidence"},
                          {3, [](Node& n) { n = Example().nodes(1); }, "cannot be reached"}}) {
    v1::OutsideTree tree = Example();
    fault.edit(*tree.mutable_nodes(fault.node));
    const absl::Status status = ImportTree(tree).status();
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << fault.message;
    EXPECT_THAT(std::string(status.message()), HasSubstr(fault.message));
  }
  EXPECT_TRUE(absl::IsInvalidArgument(ImportTree({}).status()));
}

}  // namespace
}  // namespace nsnt
