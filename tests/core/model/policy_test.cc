// A policy given to a model that is already stored.
#include "core/model/policy.h"

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <string>

#include "core/assess/card_statistics.h"
#include "core/model/card_points.h"
#include "core/model/check.h"
#include "core/model/model_file.h"
#include "tests/support/random_data.h"
#include "tests/support/random_model.h"

namespace nsnt {
namespace {

class StoredPolicy : public ::testing::Test {
 protected:
  static constexpr char kScale[] = "points: 600 odds: 50 pdo: 20 ";

  StoredPolicy() {
    model.options.set_positive_class(model.schema.classes[0]);
    model.reason_codes.clear();
    model.card_statistics =
        MeasureCard(model.predictor, data, AllRows(data.RowCount()), v1::SAMPLE_TRAINING);
    model.report.mutable_scores()->set_rows(10);
  }

  absl::Status Apply(const std::string& text) {
    v1::Policy policy;
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &policy)) << text;
    return ApplyPolicy(policy, model);
  }

  std::string Hash() const { return EncodeModel(model).hash; }

  Random random{3};
  Dataset data = RandomDataset({.rows = 300, .classes = 2}, random);
  Model model = RandomScorecard(data, 4, random);
};

TEST_F(StoredPolicy, EachNewScaleKeepsTheOddsAndDropsWhatWasMeasured) {
  const ScoreMatrix before = model.predictor.Scores(data.table);
  for (const char* scale : {"points: 0 odds: 1 pdo: 2000", "points: -500 odds: 0.1", "pdo: 1000"}) {
    ASSERT_EQ(Apply(scale), absl::OkStatus());
    const auto loaded = DecodeModel(EncodeModel(model).bytes);
    ASSERT_EQ(loaded.status(), absl::OkStatus());
    const Predictor& card = loaded->model->predictor;
    EXPECT_EQ(card.Scores(data.table).values, model.predictor.Scores(data.table).values);
    for (const Predictor& form : {card, InLogOdds(card)}) {
      EXPECT_THAT(form.Scores(data.table).values,
                  ::testing::Pointwise(::testing::DoubleNear(0.01), before.values));
    }
    const auto measured =
        MeasureCard(card, data, AllRows(data.RowCount()), v1::SAMPLE_TRAINING)->curve_means();
    EXPECT_THAT(model.card_statistics->curve_means(),
                ::testing::Pointwise(::testing::DoubleNear(1.5), measured));
  }
  EXPECT_FALSE(model.report.has_scores());
  EXPECT_TRUE(model.card_statistics->lines().empty());
}

TEST_F(StoredPolicy, WhatIsNotGivenStaysAndEveryPartCountsInTheHash) {
  const std::string first = model.schema.features[0].name;
  const std::string second = model.schema.features[1].name;
  for (const std::string& part :
       {std::string(kScale), "fixed: '" + first + "'", std::string("bands {key: 'a' value: 1}"),
        "reason_texts {key: '" + first + "' value: 'One'}", "fixed: '" + second + "'",
        "reason_texts {key: '" + second + "' value: 'Two'}", std::string("bands {key: 'b'}"),
        "reason_texts {key: '" + first + "'}"}) {
    const std::string before = Hash();
    ASSERT_EQ(Apply(part), absl::OkStatus());
    const std::string after = Hash();
    EXPECT_NE(after, before) << part;
    ASSERT_EQ(Apply(part + " " + (part == kScale ? "" : kScale)), absl::OkStatus());
    EXPECT_EQ(Hash(), after) << part;
  }
  EXPECT_THAT(model.policy.fixed(), ::testing::ElementsAre(second));
  EXPECT_THAT(Bands(model.policy).names, ::testing::ElementsAre("b"));
  EXPECT_EQ(model.policy.reason_texts().size(), 1U);
  EXPECT_EQ(model.policy.reason_texts().at(second), "Two");
}

TEST_F(StoredPolicy, BandsAreNotCarriedToAnotherScale) {
  ASSERT_EQ(Apply("bands {key: 'a' value: 0.5}"), absl::OkStatus());
  EXPECT_TRUE(model.report.has_scores());
  const std::string before = Hash();
  EXPECT_TRUE(absl::IsInvalidArgument(Apply(kScale)));
  EXPECT_EQ(Hash(), before);
  ASSERT_EQ(Apply(std::string(kScale) + "bands {key: 'a' value: 500}"), absl::OkStatus());
  EXPECT_TRUE(absl::IsInvalidArgument(Apply("points: 700")));
}

TEST_F(StoredPolicy, AFileWithAFractionOfAPointIsRefused) {
  ASSERT_EQ(Apply(kScale), absl::OkStatus());
  ASSERT_EQ(CheckModel(model), absl::OkStatus());
  model.predictor.tree.leaves[0].scores[0].intercept += 0.5;
  EXPECT_TRUE(absl::IsDataLoss(DecodeModel(EncodeModel(model).bytes).status()));
}

}  // namespace
}  // namespace nsnt
