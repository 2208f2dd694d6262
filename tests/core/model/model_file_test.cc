#include "core/model/model_file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <openssl/sha.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <functional>
#include <string>
#include <vector>

#include "core/base/random.h"
#include "core/export/export.h"
#include "core/model/predict.h"
#include "core/present/svg.h"
#include "nsnt/v1/model.pb.h"
#include "tests/support/random_data.h"
#include "tests/support/random_model.h"

namespace nsnt {
namespace {

using ::testing::HasSubstr;

std::string Sha256(const std::string& bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

v1::ModelFile FileOf(const Model& model) {
  v1::ModelFile file;
  EXPECT_TRUE(file.ParseFromString(EncodeModel(model).bytes));
  return file;
}

// The bytes of `file` with a true checksum, made as the format page says.
std::string Sealed(const v1::ModelFile& file) {
  std::string bytes = file.SerializeAsString();
  bytes.resize(bytes.size() - SHA256_DIGEST_LENGTH);
  return bytes + Sha256(bytes);
}

std::string GoldenFile(const std::string& name) {
  std::ifstream file("tests/golden/" + name + ".nsnt", std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

using Edit = std::function<void(v1::ModelContent&)>;

absl::Status DecodeEdited(const Model& model, const Edit& edit) {
  v1::ModelFile file = FileOf(model);
  v1::ModelContent content;
  EXPECT_TRUE(content.ParseFromString(file.content()));
  edit(content);
  file.set_content(content.SerializeAsString());
  return DecodeModel(Sealed(file)).status();
}

void ExpectEachIsRefused(const Model& model, const std::vector<Edit>& edits) {
  ASSERT_TRUE(DecodeEdited(model, [](v1::ModelContent&) {}).ok());
  for (size_t i = 0; i < edits.size(); ++i) {
    EXPECT_TRUE(absl::IsDataLoss(DecodeEdited(model, edits[i]))) << "edit " << i;
  }
}

TEST(ModelFile, RoundTripKeepsEveryAnswerAndByte) {
  const Stamp stamp{.created = absl::FromUnixMicros(1'700'000'000'123'456), .request_id = "retry"};
  for (const auto& [model, rows] : SampleModels()) {
    const EncodedModel encoded = EncodeModel(model, stamp);
    const absl::StatusOr<DecodedModel> decoded = DecodeModel(encoded.bytes);
    ASSERT_TRUE(decoded.ok()) << decoded.status();
    EXPECT_EQ(decoded->hash, encoded.hash);
    EXPECT_EQ(EncodeModel(*decoded->model, decoded->stamp).bytes, encoded.bytes);
    EXPECT_EQ(decoded->stamp.created, stamp.created);
    EXPECT_EQ(decoded->stamp.request_id, stamp.request_id);
    EXPECT_EQ(Predict(*decoded->model, {.table = rows}, true).predictions.SerializeAsString(),
              Predict(model, {.table = rows}, true).predictions.SerializeAsString());
  }
}

TEST(ModelFile, HashCoversWhatAnswersButNotHowOrWhenItWasMade) {
  Model model = SampleModels()[0].model;
  const std::string hash = EncodeModel(model).hash;
  model.options.add_ignore("id");
  model.report.add_notices("skipped a title");
  EXPECT_EQ(EncodeModel(model, {.created = absl::Now(), .request_id = "other"}).hash, hash);
  model.predictor.tree.leaves[0].scores[0].intercept += 1;
  EXPECT_NE(EncodeModel(model).hash, hash);
}

TEST(ModelFile, BytesIgnoreTheOrderOfClassWeights) {
  Model forward = SampleModels()[0].model;
  Model backward = forward;
  for (int i = 0; i < 20; ++i) {
    (*forward.options.mutable_class_weights())[std::to_string(i)] = 2;
    (*backward.options.mutable_class_weights())[std::to_string(19 - i)] = 2;
  }
  EXPECT_EQ(EncodeModel(forward).bytes, EncodeModel(backward).bytes);
}

TEST(ModelFile, AnyFlippedBitOrTruncationIsRefused) {
  const std::string bytes = EncodeModel(SampleModels()[0].model, {.request_id = "id"}).bytes;
  for (size_t at = 0; at < bytes.size(); ++at) {
    std::string flipped = bytes;
    flipped[at] = static_cast<char>(flipped[at] ^ (1 << at % 8));
    ASSERT_TRUE(absl::IsDataLoss(DecodeModel(flipped).status())) << at;
    ASSERT_TRUE(absl::IsDataLoss(DecodeModel(bytes.substr(0, at)).status())) << at;
  }
  EXPECT_TRUE(absl::IsDataLoss(DecodeModel(bytes + '\n').status()));
}

TEST(ModelFile, NewerFormatIsToldApartFromDamage) {
  v1::ModelFile file = FileOf(SampleModels()[0].model);
  file.set_format_version(kModelFormatVersion + 1);
  file.set_content("laid out in some new way");
  const absl::Status status = DecodeModel(Sealed(file)).status();
  EXPECT_TRUE(absl::IsFailedPrecondition(status));
  EXPECT_THAT(std::string(status.message()), HasSubstr("upgrade"));
}

TEST(ModelFile, UnsoundTreeWithATrueChecksumIsRefused) {
  using Content = v1::ModelContent;
  const auto root = [](Content& c) { return c.mutable_tree()->mutable_splits(0); };
  const auto score = [](Content& c) {
    return c.mutable_tree()->mutable_leaves(0)->mutable_scores(0);
  };
  ExpectEachIsRefused(
      SampleModels()[2].model,
      {[&](Content& c) { root(c)->set_left(0); },
       [&](Content& c) { root(c)->set_left(root(c)->right()); },
       [&](Content& c) { root(c)->set_right(1000); },
       [&](Content& c) { root(c)->set_right(INT32_MIN); },
       [&](Content& c) { root(c)->set_feature(-1); },
       [&](Content& c) { root(c)->set_threshold(NAN); },
       [&](Content& c) { root(c)->add_right_categories(true); },
       [&](Content& c) { root(c)->clear_kind(); },
       [&](Content& c) { score(c)->mutable_terms(0)->set_feature(99); },
       [&](Content& c) { score(c)->mutable_terms(0)->set_coefficient(HUGE_VAL); },
       [&](Content& c) { score(c)->clear_lower(); },
       [&](Content& c) { score(c)->set_lower(100); },
       [](Content& c) { c.clear_tree(); },
       [](Content& c) { c.mutable_tree()->mutable_leaves(1)->clear_scores(); },
       [](Content& c) { c.set_link(v1::STORED_LINK_IDENTITY); },
       [](Content& c) { c.mutable_schema()->add_classes("third"); },
       [](Content& c) { c.mutable_decision()->set_positive_class(2); },
       [](Content& c) { c.mutable_decision()->add_class_factors(1); },
       [](Content& c) { c.mutable_evidence()->RemoveLast(); },
       [](Content& c) { c.mutable_evidence(0)->clear_mean_scores(); },
       [](Content& c) { c.mutable_evidence(0)->set_support(-1); },
       [](Content& c) { c.mutable_evidence(0)->set_typical_outputs(0, NAN); },
       [](Content& c) { c.mutable_options()->set_kind(v1::MODEL_KIND_CAUSAL); },
       [](Content& c) { c.mutable_report()->set_sample(static_cast<v1::Sample>(99)); }});
}

TEST(ModelFile, UnsoundLossOrIntervalsWithATrueChecksumAreRefused) {
  using Content = v1::ModelContent;
  const absl::StatusOr<DecodedModel> tariff = DecodeModel(GoldenFile("tariff"));
  ASSERT_TRUE(tariff.ok()) << tariff.status();
  const auto tree = [](Content& c) { return c.mutable_intervals()->mutable_trees(0); };
  ExpectEachIsRefused(
      *tariff->model,
      {[](Content& c) { c.set_link(v1::STORED_LINK_IDENTITY); }, [](Content& c) { c.set_floor(0); },
       [](Content& c) { c.mutable_schema()->clear_loss(); },
       [](Content& c) { c.mutable_schema()->set_loss(v1::LOSS_TWEEDIE); },
       [](Content& c) { c.mutable_schema()->set_tweedie_power(1.5); },
       [](Content& c) { c.mutable_schema()->set_exposure(c.schema().features(0).name()); },
       [](Content& c) { c.mutable_intervals()->clear_multiples(); },
       [](Content& c) { c.mutable_intervals()->add_multiples(0); },
       [](Content& c) { c.mutable_intervals()->set_log_spread(NAN); },
       [&](Content& c) { tree(c)->mutable_splits(0)->set_feature(99); },
       [&](Content& c) { tree(c)->mutable_splits(0)->set_left(0); },
       [&](Content& c) { tree(c)->mutable_leaves(0)->clear_scores(); }});
}

TEST(ModelFile, UnsoundNetworkWithATrueChecksumIsRefused) {
  using Content = v1::ModelContent;
  const auto last = [](Content& c) { return &*c.mutable_network()->mutable_layers()->rbegin(); };
  ExpectEachIsRefused(
      SampleModels()[1].model,
      {[&](Content& c) { last(c)->set_sources(0, 100'000); },
       [&](Content& c) { last(c)->set_weights(0, NAN); },
       [&](Content& c) { last(c)->set_weights(0, 3e38F); },
       [&](Content& c) { last(c)->set_connection_counts(0, UINT32_MAX); },
       [&](Content& c) { last(c)->add_biases(0); }, [&](Content& c) { last(c)->set_tanh(true); },
       [](Content& c) { c.mutable_network()->clear_layers(); },
       [](Content& c) { c.mutable_network()->set_scales(0, 0); },
       [](Content& c) { c.mutable_network()->add_centers(0); },
       [](Content& c) { c.mutable_network()->set_output_scale(1e308); },
       [](Content& c) { c.mutable_network()->mutable_inputs(0)->set_feature(99); },
       [](Content& c) { c.clear_network(); }});
}

TEST(ModelFile, UnsoundScorecardWithATrueChecksumIsRefused) {
  using Content = v1::ModelContent;
  const auto item = [](Content& c, int index) {
    return c.mutable_scorecard()->mutable_items(index);
  };
  const auto number = [&](Content& c) { return item(c, 2)->mutable_curves(0); };
  const auto labels = [&](Content& c) { return item(c, 3)->mutable_curves(0); };
  const auto rule = [](Content& c) { return c.mutable_scorecard()->mutable_rules(0); };
  const auto with_knots = [&](const std::vector<double>& knots) -> Edit {
    return [=](Content& c) {
      c.clear_card_statistics();
      number(c)->Clear();
      for (const double knot : knots) {
        number(c)->add_points(number(c)->knots_size());
        number(c)->add_knots(knot);
      }
    };
  };
  const Model& model = SampleModels()[6].model;
  EXPECT_TRUE(DecodeEdited(model, with_knots({1, 1, 2, 2})).ok());
  ExpectEachIsRefused(model,
                      {with_knots({}),
                       with_knots({2, 1}),
                       with_knots({1, 1, 1}),
                       with_knots({NAN}),
                       with_knots({-1e308, 1e308}),
                       with_knots({0, 1e-320}),
                       [&](Content& c) { number(c)->add_points(0); },
                       [&](Content& c) { number(c)->set_missing_points(NAN); },
                       [&](Content& c) { labels(c)->add_points(0); },
                       [&](Content& c) { labels(c)->set_points(0, 1e308); },
                       [&](Content& c) { *labels(c) = *number(c); },
                       [&](Content& c) { item(c, 2)->set_feature(1); },
                       [&](Content& c) { item(c, 3)->set_feature(99); },
                       [&](Content& c) { item(c, 2)->clear_curves(); },
                       [&](Content& c) { rule(c)->set_weights(2, -1); },
                       [&](Content& c) { rule(c)->set_weights(2, NAN); },
                       [&](Content& c) { rule(c)->set_weights(2, 1e308); },
                       [&](Content& c) { rule(c)->add_weights(1); },
                       [](Content& c) { c.mutable_scorecard()->mutable_rules()->RemoveLast(); },
                       [](Content& c) { c.clear_scorecard(); },
                       [](Content& c) { c.mutable_options()->set_kind(v1::MODEL_KIND_CART); },
                       [](Content& c) { c.set_floor(-HUGE_VAL); },
                       [](Content& c) { c.set_trends(2, 256); },
                       [](Content& c) { c.set_trends(4, 1); },
                       [](Content& c) { c.add_trends(0); },
                       [](Content& c) { c.add_reason_codes("C3"); }});
  ExpectEachIsRefused(SampleModels()[8].model, {[](Content& c) { c.set_floor(0); }});
}

TEST(ModelFile, StatisticsThatDoNotSuitTheCardAreRefused) {
  using Content = v1::ModelContent;
  const auto own = [](Content& c) { return c.mutable_card_statistics(); };
  ExpectEachIsRefused(SampleModels()[6].model,
                      {[&](Content& c) { own(c)->add_curve_means(0); },
                       [&](Content& c) { own(c)->set_curve_means(0, NAN); },
                       [&](Content& c) { own(c)->set_score_spread(-1); },
                       [&](Content& c) { own(c)->mutable_ordinary()->RemoveLast(); },
                       [&](Content& c) { own(c)->mutable_lines()->RemoveLast(); },
                       [&](Content& c) { own(c)->mutable_rules()->RemoveLast(); },
                       [&](Content& c) { own(c)->mutable_rules(0)->add_shares(0); },
                       [&](Content& c) { own(c)->mutable_rules(0)->add_curves(); }});
  ExpectEachIsRefused(SampleModels()[0].model, {[&](Content& c) { own(c); }});
}

TEST(ModelFile, UnsoundLookupWithATrueChecksumIsRefused) {
  using Content = v1::ModelContent;
  const auto lookup = [](Content& c) { return &*c.mutable_network()->mutable_inputs()->rbegin(); };
  ExpectEachIsRefused(
      SampleModels()[7].model,
      {[&](Content& c) { lookup(c)->mutable_values()->RemoveLast(); },
       [&](Content& c) { lookup(c)->set_values(0, NAN); },
       [&](Content& c) {
         lookup(c)->set_values(0, 1e30F);
         for (float& weight : *c.mutable_network()->mutable_layers(1)->mutable_weights())
           weight = 1e9;
       },
       [&](Content& c) { lookup(c)->set_feature(2); },
       [&](Content& c) { lookup(c)->set_kind(v1::StoredInput::KIND_MISSING); },
       [&](Content& c) { c.mutable_network()->set_scales(lookup(c)->feature(), 0.01); },
       [&](Content& c) { c.mutable_network()->set_centers(lookup(c)->feature(), -100); }});
}

TEST(ModelFile, HashCoversTheCardFloorTrendsAndReasonCodes) {
  const Model& model = SampleModels()[6].model;
  std::vector<Model> others(4, model);
  Scorecard card = model.predictor.shape->Curves();
  card.items[0].curves[0].missing_points += 1;
  others[0].predictor.shape = CardShape(card);
  others[1].predictor.floor -= 1;
  others[2].trends = {};
  others[3].reason_codes[0] = "Z9";
  for (const Model& other : others) EXPECT_NE(EncodeModel(other).hash, EncodeModel(model).hash);
}

// A chain of 200 splits, each of which takes two of the feature's categories aside.
Model CategoryChain(int categories) {
  Random random(3);
  Dataset data = RandomDataset({.numeric = 0, .categorical = 1}, random);
  std::vector<std::string>& labels = data.schema.features[0].categories;
  while (std::ssize(labels) < categories) labels.push_back(std::to_string(labels.size()));
  Tree tree{.leaves = {Leaf{.scores = {Formula{}}}}};
  for (int leaf = 0, first = 0; first < 400; first += 2) {
    const bool right = first % 4 == 0;
    Split split{.kind = Split::Kind::kCategory,
                .unseen_right = right,
                .right_categories = std::vector<bool>(categories, right)};
    split.right_categories[first] = split.right_categories[first + 1] = !right;
    const int right_leaf = tree.SplitLeaf(leaf, split);
    if (right) leaf = right_leaf;
  }
  return ModelOf({.tree = tree}, v1::MODEL_KIND_CART, data);
}

TEST(ModelFile, MoreCategoriesCostOnlyTheirLabels) {
  const Model many = CategoryChain(5000);
  const std::string bytes = EncodeModel(many).bytes;
  EXPECT_LE(bytes.size(), EncodeModel(CategoryChain(500)).bytes.size() + size_t{4500} * 7);
  const Tree loaded = DecodeModel(bytes).value().model->predictor.tree;
  for (int split = 0; split < loaded.SplitCount(); ++split) {
    ASSERT_EQ(loaded.splits[split].right_categories,
              many.predictor.tree.splits[split].right_categories);
  }
  using Content = v1::ModelContent;
  const auto root = [](Content& c) { return c.mutable_tree()->mutable_splits(0); };
  ExpectEachIsRefused(many, {[&](Content& c) { root(c)->add_listed_categories(5000); },
                             [&](Content& c) { root(c)->add_listed_categories(1); },
                             [&](Content& c) { root(c)->set_feature(1); },
                             [&](Content& c) { root(c)->add_right_categories(true); }});
}

TEST(ModelFile, AVersion1FileKeepsItsBytesUntilItsModelIsChanged) {
  for (const char* name : {"cart", "oblique", "causal", "exact", "network", "network-classes"}) {
    const std::string bytes = GoldenFile(name);
    const DecodedModel decoded = DecodeModel(bytes).value();
    Model model = *decoded.model;
    EXPECT_EQ(FileOf(model).format_version(), 1) << name;
    EXPECT_EQ(EncodeModel(model, decoded.stamp).bytes, bytes) << name;
    model.decision.threshold = 0.125;
    EXPECT_EQ(FileOf(model).format_version(), kModelFormatVersion) << name;
    const Model changed = *DecodeModel(EncodeModel(model).bytes).value().model;
    EXPECT_EQ(changed.decision.threshold, 0.125) << name;
    for (int split = 0; split < model.predictor.tree.SplitCount(); ++split) {
      EXPECT_EQ(changed.predictor.tree.splits[split].right_categories,
                model.predictor.tree.splits[split].right_categories);
    }
  }
}

TEST(ModelFile, CategorySplitsMustSuitVersion1) {
  using Content = v1::ModelContent;
  const auto split = [](Content& c) {
    return &*std::ranges::find(*c.mutable_tree()->mutable_splits(), v1::StoredSplit::KIND_CATEGORY,
                               &v1::StoredSplit::kind);
  };
  const Model model = *DecodeModel(GoldenFile("cart")).value().model;
  ASSERT_GT(std::ranges::count(model.predictor.tree.splits, Split::Kind::kCategory, &Split::kind),
            0);
  ExpectEachIsRefused(model, {[&](Content& c) { split(c)->add_right_categories(true); },
                              [&](Content& c) { split(c)->clear_right_categories(); },
                              [&](Content& c) { split(c)->add_listed_categories(0); }});
}

TEST(ModelFile, ChainTooLongToListItsRulesIsRefused) {
  const auto decode_chain = [](int leaves) {
    Model model = SampleModels()[0].model;
    Tree& tree = model.predictor.tree;
    tree = {.leaves = {Leaf{.scores = {Formula{}}}}};
    while (tree.LeafCount() < leaves) tree.SplitLeaf(tree.LeafCount() - 1, {});
    model.evidence.resize(leaves, model.evidence[0]);
    return DecodeModel(EncodeModel(model).bytes).status();
  };
  EXPECT_TRUE(decode_chain(4096).ok());
  EXPECT_THAT(std::string(decode_chain(9000).message()), HasSubstr("steps"));
}

TEST(ModelFile, WhateverSurvivesMutationGivesFiniteAnswersAndExports) {
  Random random(2);
  int survivors = 0;
  for (const SampleModel& sample : SampleModels()) {
    const v1::ModelFile original = FileOf(sample.model);
    for (int trial = 0; trial < 200; ++trial) {
      v1::ModelFile file = original;
      std::string& content = *file.mutable_content();
      content[random.Below(content.size())] ^= static_cast<char>(1 << random.Below(8));
      const absl::StatusOr<DecodedModel> decoded = DecodeModel(Sealed(file));
      if (!decoded.ok()) continue;
      ++survivors;
      const Model& model = *decoded->model;
      Table table;
      for (const Feature& feature : model.schema.features) {
        table.columns.push_back({feature.typical, kMissing, feature.IsCategorical() ? -1 : 1e308});
      }
      for (const double output : Answer(model.predictor, table).outputs.values) {
        ASSERT_TRUE(std::isfinite(output));
      }
      ASSERT_TRUE(ExportOnnx(model).ok() && ExportSvg(model).ok());
      ASSERT_EQ(ExportSql(model).ok(), model.predictor.IsExact());
    }
  }
  EXPECT_GT(survivors, 100);
}

}  // namespace
}  // namespace nsnt
