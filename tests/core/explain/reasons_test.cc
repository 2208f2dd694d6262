#include "core/explain/reasons.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "core/explain/explainer.h"
#include "core/explain/goal.h"
#include "tests/support/random_model.h"

namespace nsnt {
namespace {

TEST(TopReasonsTest, EqualsAStableSortOfTheAdverseSums) {
  const std::vector<ReasonGroup> groups = {
      {"a", {0, 3}}, {"b", {1}}, {"c", {2}}, {"d", {4}}, {"e", {5}}};
  Random random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<double> values(6);
    for (double& value : values) value = static_cast<double>(random.Below(6)) - 2;
    std::vector<std::pair<double, size_t>> sorted;
    for (size_t group = 0; group < groups.size(); ++group) {
      const double sum = values[groups[group].features[0]] + (group == 0 ? values[3] : 0);
      if (sum > 0) sorted.emplace_back(-sum, group);
    }
    std::ranges::sort(sorted);
    std::vector<RankedReason> top(1 + random.Below(6));
    sorted.resize(std::min(sorted.size(), top.size()));
    std::vector<std::pair<double, size_t>> found;
    for (const auto [group, value] : TopReasons(groups, values, top))
      found.emplace_back(-value, group);
    ASSERT_EQ(found, sorted);
  }
}

TEST(BatchReasonsTest, EqualThoseOfEachRowExplainedAloneInBothForms) {
  for (const SampleModel& sample : SampleModels()) {
    if (sample.model.predictor.shape->Curves().items.empty()) continue;
    const Explainer explainer(std::make_shared<Model>(sample.model));
    const Batch batch{.table = sample.rows};
    const auto explanations = explainer.Explain(batch, {}, Job()).value();
    for (const TextForm form : {TextForm::kPlain, TextForm::kCoded}) {
      PredictedBatch predicted = Predict(sample.model, batch, false, form);
      ASSERT_TRUE(explainer
                      .AddReasons(batch, {.count = 4, .label = DefaultExplainedClass(sample.model)},
                                  Job(), predicted)
                      .ok());
      for (int row = 0; row < explanations.size(); ++row) {
        const auto& reasons = explanations[row].reasons();
        for (int rank = 0; rank < 4; ++rank) {
          ASSERT_EQ(TextAt(predicted.predictions.reasons(rank), row),
                    rank < reasons.size() ? reasons[rank].name() : "");
        }
      }
    }
  }
}

}  // namespace
}  // namespace nsnt
