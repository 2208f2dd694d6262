#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/random.h"
#include "core/include/nsnt/core.h"

namespace nsnt {
namespace {

using ::testing::HasSubstr;

constexpr int kStepRows = 60;

// Whole numbers, so that some rows lie exactly on a unit's boundary.
std::vector<double> StepInputs(int row) { return {row % 7 - 3.0, row % 11 - 5.0}; }

v1::Table StepTable(int classes) {
  std::string csv = "unused,b,a,y\n";
  for (int row = 0; row < kStepRows; ++row) {
    const std::vector<double> inputs = StepInputs(row);
    absl::StrAppend(&csv, "x,", inputs[1], ",", inputs[0] == 0 ? "" : absl::StrCat(inputs[0]), ",",
                    classes > 0 ? absl::StrCat("c", row % classes) : absl::StrCat(row / 4.0), "\n");
  }
  v1::Table table;
  table.set_csv(csv);
  return table;
}

StepNetwork DrawStepNetwork(const std::vector<size_t>& widths) {
  Random random(widths.back());
  const auto draw = [&] { return static_cast<double>(random.Below(7)) - 3; };
  StepNetwork network{.inputs = {"a", "b"}, .target = "y"};
  size_t before = 2;
  for (const size_t width : widths) {
    for (StepNetwork::Unit& unit : network.layers.emplace_back(width)) {
      unit = {std::vector<double>(before), draw()};
      for (double& weight : unit.weights) weight = draw();
    }
    before = width;
  }
  return network;
}

std::vector<double> RunSteps(const StepNetwork& network, std::vector<double> signals) {
  for (const auto& layer : network.layers) {
    std::vector<double> next;
    for (const auto& [weights, bias] : layer) {
      double sum = bias;
      for (size_t i = 0; i < weights.size(); ++i) sum += weights[i] * signals[i];
      const double step = sum >= 0 ? 1 : -1;
      next.push_back(&layer == &network.layers.back() ? sum : step);
    }
    signals = next;
  }
  return signals;
}

TEST(LocalModelTest, PredictsWithTheReasonsOfItsExplanations) {
  const v1::Table table = StepTable(0);
  const LocalModel model = LocalModel::FromStepNetwork(DrawStepNetwork({6, 3, 1}), table).value();
  const v1::Column first = model.PredictWithReasons(table, 1).value().reasons(0);
  const std::vector<v1::Explanation> explanations = model.Explain(table).value();
  std::vector<std::string> wanted;
  wanted.reserve(explanations.size());
  for (const v1::Explanation& why : explanations) {
    wanted.emplace_back(why.reasons().empty() ? "" : why.reasons(0).name());
  }
  EXPECT_THAT(first.texts(), testing::ElementsAreArray(wanted));
  EXPECT_THAT(wanted, testing::Contains("a"));
}

TEST(StepNetworkTest, ASavedTreeGivesTheNetworksOutputsAndExplainsThem) {
  for (const int classes : {0, 2, 3}) {
    const StepNetwork network = DrawStepNetwork({6, 3, classes == 3 ? 3U : 1U});
    const v1::Table table = StepTable(classes);
    const auto made = LocalModel::FromStepNetwork(network, table);
    ASSERT_TRUE(made.ok()) << made.status();
    const LocalModel model = LocalModel::Load(made->Save()).value();
    EXPECT_EQ(model.report().scores().rows(), kStepRows);
    const v1::Predictions predictions = model.Predict(table).value();
    const std::vector<v1::Explanation> reasons = model.Explain(table).value();
    for (int row = 0; row < kStepRows; ++row) {
      const std::vector<double> wanted = RunSteps(network, StepInputs(row));
      if (classes == 0) {
        EXPECT_EQ(predictions.prediction().numbers(row), wanted[0]);
      } else {
        const auto share = [&](int label) { return predictions.probabilities(label).numbers(row); };
        EXPECT_NEAR(std::log(share(1) / share(0)), classes == 2 ? wanted[0] : wanted[1] - wanted[0],
                    1e-9);
      }
      double total = reasons[row].baseline();
      for (const auto& part : reasons[row].contributions()) total += part.value();
      EXPECT_NEAR(total, reasons[row].score(), 1e-9);
      EXPECT_EQ(reasons[row].rule().id(), predictions.rule_ids(row));
    }
  }
}

TEST(StepNetworkTest, RefusesANetworkThatIsMalformedOrTooLarge) {
  const auto error_after = [](const auto& damage) {
    StepNetwork network = DrawStepNetwork({2, 1});
    damage(network);
    return LocalModel::FromStepNetwork(network, StepTable(2)).status().ToString();
  };
  EXPECT_EQ(error_after([](auto&) {}), "OK");
  EXPECT_THAT(error_after([](auto& n) { n.layers.pop_back(); }), HasSubstr("an output layer"));
  EXPECT_THAT(error_after([](auto& n) { n.layers[1][0].weights.push_back(1); }),
              HasSubstr("unit 1 of layer 2 needs 2"));
  EXPECT_THAT(error_after([](auto& n) { n.layers[0][1].bias = NAN; }), HasSubstr("finite"));
  EXPECT_THAT(error_after([](auto& n) { n.layers[0][1].weights[0] = 1e300; }),
              HasSubstr("overflow"));
  EXPECT_THAT(error_after([](auto& n) { n.inputs[0] = "c"; }), HasSubstr("no column \"c\""));
  EXPECT_THAT(error_after([](auto& n) { n.inputs[0] = "b"; }), HasSubstr("INVALID_ARGUMENT"));
  EXPECT_THAT(error_after([](auto& n) { n.inputs[0] = "unused"; }), HasSubstr("not a number"));
  EXPECT_THAT(error_after([](auto& n) { n = DrawStepNetwork({2, 2}); }), HasSubstr("needs 1"));
  for (const size_t units : {13, 70}) {
    const auto widen = [&](StepNetwork& n) {
      n.layers = {{units, {{1, 1}, 0}}, {{std::vector<double>(units, 1), 0}}};
    };
    EXPECT_THAT(error_after(widen), HasSubstr("RESOURCE_EXHAUSTED"));
  }
}

}  // namespace
}  // namespace nsnt
