#include "core/explain/reasons.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/explain/explainer.h"
#include "core/explain/goal.h"
#include "tests/support/random_model.h"

namespace nsnt {
namespace {

TEST(ReasonBookTest, GivesAStableSortOfTheMaterialSumsWithGapsApart) {
  Model model{.predictor = {.objective = {.link = Link::kLogistic}},
              .reason_codes = {"a", "b", "c", "a", "d", "e"}};
  model.schema.features.resize(6);
  const ReasonBook book(model);
  Random random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<double> values(6);
    std::vector<double> cells(6);
    std::map<std::string, double> sums;
    for (int feature = 0; feature < 6; ++feature) {
      values[feature] = (static_cast<double>(random.Below(7)) - 2) / 16;
      cells[feature] = random.Below(3) == 0 ? kMissing : 0;
      sums[model.reason_codes[feature] + (IsMissing(cells[feature]) ? " missing" : "")] +=
          values[feature];
    }
    std::vector<std::pair<double, std::string>> sorted;
    for (const auto& [name, sum] : sums) {
      if (sum > 0.1) sorted.emplace_back(-sum, name);
    }
    std::ranges::sort(sorted);
    std::vector<RankedReason> top(1 + random.Below(6));
    sorted.resize(std::min(sorted.size(), top.size()));
    std::vector<std::pair<double, std::string>> found;
    for (const auto [reason, value] : book.Top([&](int i) { return cells[i]; }, values, top))
      found.emplace_back(-value, book.Names()[reason]);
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
