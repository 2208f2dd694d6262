#include "core/network/network.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/network/examples.h"
#include "core/network/fine_tune.h"
#include "core/network/kernels.h"
#include "core/network/reference.h"
#include "core/network/start.h"
#include "core/network/to_network.h"
#include "core/network/walks.h"
#include "tests/support/random_data.h"

namespace nsnt {
namespace {

// A soft network with every kind of connection, all moved off their starting weights.
NetworkSpec RandomNetwork(const Dataset& data, int leaves, Random& random) {
  const RowList rows = AllRows(data.RowCount());
  const Tree tree = RandomTree(data, {.leaves = leaves, .oblique = true}, random);
  NetworkSpec spec =
      SoftStart(tree, SetOf(data, rows), CurveEncoding(SetOf(data, rows), 4),
                TargetScale(data, ChooseObjective(data.schema), rows), {.free_splits = true});
  for (Layer& layer : spec.layers) {
    for (Unit& unit : layer.units) {
      for (Connection& connection : unit.connections) connection.weight += 0.3 * random.Normal();
    }
  }
  return spec;
}

TEST(ToNetworkTest, TheStepNetworkEqualsItsTreeOnEveryRow) {
  for (int seed = 0; seed < 24; ++seed) {
    Random random(seed);
    const Dataset data = RandomDataset({.rows = 100, .missing_share = 0.2}, random);
    const Tree tree = RandomTree(
        data, {.leaves = 1 + seed, .scores = 1 + seed % 3, .oblique = seed % 2 == 1}, random);
    const NetworkSpec spec = ToNetwork(tree, PlainEncoding(data.schema));
    const Table table = WithEdgeRows(data, tree);
    for (size_t row = 0; row < table.RowCount(); ++row) {
      std::vector<double> expected;
      for (const Formula& score : tree.leaves[tree.FindLeaf(table.Row(row))].scores) {
        expected.push_back(score.intercept);
      }
      ASSERT_EQ(ReferenceScores(spec, table.Row(row)), expected) << seed << " row " << row;
    }
  }
}

TEST(ToNetworkTest, ALeafUnitReadsOnlyItsPath) {
  Random random(1);
  const Dataset data = RandomDataset({}, random);
  const Tree tree = RandomTree(data, {.leaves = 64}, random);
  NetworkSpec spec = ToNetwork(tree, PlainEncoding(data.schema));
  const std::vector<Path> paths = tree.Paths();
  ASSERT_EQ(SplitLayer(spec).units.size(), 63);
  ASSERT_EQ(LeafLayer(spec).units.size(), 64);
  for (size_t leaf = 0; leaf < paths.size(); ++leaf) {
    EXPECT_EQ(LeafLayer(spec).units[leaf].connections.size(), paths[leaf].size());
  }
}

TEST(EncodingTest, ACurveStartsCloseToTheSquash) {
  Random random(2);
  Dataset data = RandomDataset({.numeric = 1, .categorical = 0}, random);
  Feature& feature = data.schema.features[0];
  feature.max = 1e4;
  const Encoding encoding = CurveEncoding(SetOf(data, AllRows(data.RowCount())), 8);
  for (const double z : {-1.0, 0.0, 0.5, 2.0, 30.0, 5000.0}) {
    const double value = encoding.Value(0, feature.typical + z * feature.spread);
    EXPECT_NEAR(value, 2 * std::asinh(z / 2), 0.3) << z;
  }
}

TEST(SoftStartTest, OnAWideTableOnlyTheTreesFeaturesAreRead) {
  Random random(3);
  const Dataset data =
      RandomDataset({.rows = 30, .numeric = 600, .categorical = 0, .missing_share = 0}, random);
  const RowList rows = AllRows(data.RowCount());
  Tree tree;
  tree.SplitLeaf(tree.SplitLeaf(0, {.feature = 7}), {.feature = 300});
  NetworkSpec spec =
      SoftStart(tree, SetOf(data, rows), CurveEncoding(SetOf(data, rows), 1), {}, {});
  EXPECT_EQ(SplitLayer(spec).units[0].connections.size(), 2);
  EXPECT_EQ(OutputLayer(spec).units[0].connections.size(), 3 + 2);
}

// Runs a test once on each instruction set that this machine has.
class KernelTest : public testing::TestWithParam<int64_t> {
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

INSTANTIATE_TEST_SUITE_P(, KernelTest, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

// Takes the steps of `walks` one cell at a time, and scores each stop as a row of its own.
void ExpectStopsOfPlainRows(const Network& network, const Table& table, RowIndex row,
                            const Walks& walks) {
  const auto scores_of = [&](const std::vector<double>& cells) {
    Table one{.columns = std::vector<std::vector<double>>(cells.size())};
    one.AppendRow(cells);
    return network.Scores(one, AllRows(1)).values;
  };
  size_t stop = 0;
  size_t step = 0;
  for (size_t reference = 0; reference < walks.ends.size(); ++reference) {
    std::array<std::vector<double>, 2> ways;
    for (const std::vector<double>& column : table.columns) {
      ways[0].push_back(column[row]);
      ways[1].push_back(column[reference]);
    }
    const std::vector<double> goal = scores_of(ways[1]);
    for (; step < walks.ends[reference]; ++step) {
      std::swap(ways[0][walks.features[step]], ways[1][walks.features[step]]);
      for (size_t way = 0; way < 2 && step + 1 < walks.ends[reference]; ++way, ++stop) {
        for (size_t i = 0; const double score : scores_of(ways[way])) {
          ASSERT_NEAR(walks.scores.Row(stop)[i++], score,
                      1e-4 * (network.Spec().output.scale + std::abs(score)));
        }
      }
    }
    ASSERT_EQ(scores_of(ways[0]), goal);
  }
  EXPECT_EQ(stop, walks.scores.RowCount());
}

TEST_P(KernelTest, WalksScoreAsPlainRowsDoWithCodesAndOutliers) {
  for (int seed = 0; seed < 6; ++seed) {
    Random random(seed);
    Dataset data =
        RandomDataset({.rows = 24, .numeric = 2 + 4 * seed, .classes = seed % 2 * 3}, random);
    data.schema.features[1].special_codes = {-9};
    data.table.columns[1][2] = data.table.columns[1][20] = -9;
    const Recoding recoding(data.schema);
    Dataset recoded = data;
    recoded.schema = recoding.Apply(data.schema);
    recoded.table = recoding.Apply(data.table);
    NetworkSpec spec = RandomNetwork(recoded, 1 + 7 * seed, random);
    spec.recoding = recoding;
    const Network network(spec);
    data.table.columns[0][21] = 1e12;
    std::vector orders(Walker::kMostReferences - seed, AllRows(data.table.columns.size()));
    for (RowList& order : orders) random.Shuffle(order);
    const Walker walker(network, data.table, orders);
    Walks walks;
    for (const RowIndex row : {3, 20, 21, 22}) {
      walker.Walk(data.table, row, walks);
      ASSERT_EQ(walks.ends.size(), orders.size());
      ExpectStopsOfPlainRows(network, data.table, row, walks);
    }
  }
}

void ExpectScoresNearReference(const Network& network, const Table& table) {
  const ScoreMatrix scores = network.Scores(table, AllRows(table.RowCount()));
  for (size_t row = 0; row < table.RowCount(); ++row) {
    const std::vector<double> expected = ReferenceScores(network.Spec(), table.Row(row));
    ASSERT_EQ(scores.width, expected.size());
    for (size_t i = 0; i < expected.size(); ++i) {
      ASSERT_NEAR(scores.Row(row)[i], expected[i], 2e-5 * network.Spec().output.scale);
    }
  }
}

TEST_P(KernelTest, ScoresMatchTheReference) {
  for (const int classes : {0, 2, 5}) {
    Random random(classes);
    Dataset data = RandomDataset({.rows = 150, .classes = classes}, random);
    const Network network(RandomNetwork(data, 30, random));
    data.table.columns[0][0] = 1e300;
    data.table.columns[4][1] = kUnseenCategory;
    ExpectScoresNearReference(network, data.table);
  }
}

// A model file may hold what training never makes: overlapping ramps, ramps that any unit reads,
// a source named twice, and units with no source or no reader.
TEST_P(KernelTest, AnyWiringMatchesTheReference) {
  for (int seed = 0; seed < 8; ++seed) {
    Random random(seed);
    const Dataset data = RandomDataset({.rows = 150}, random);
    NetworkSpec spec = RandomNetwork(data, 12, random);
    for (Input& input : spec.inputs) {
      if (random.Below(8) == 0) input.high = input.low + (random.Below(2) == 0 ? 1.5 : -1.5);
    }
    size_t sources = spec.inputs.size();
    for (Layer& layer : spec.layers) {
      for (Unit& unit : layer.units) {
        if (random.Below(3) > 0) continue;
        unit.connections.resize(random.Below(unit.connections.size() + 1));
        while (random.Below(3) > 0) {
          unit.connections.push_back({static_cast<int>(random.Below(sources)), random.Normal()});
        }
      }
      sources += layer.units.size();
    }
    ExpectScoresNearReference(Network(spec), data.table);
  }
}

TEST_P(KernelTest, ARowsScoreIgnoresItsBatchMates) {
  Random random(3);
  const Dataset data = RandomDataset({.rows = 150}, random);
  const Network network(RandomNetwork(data, 12, random));
  const ScoreMatrix together = network.Scores(data.table, AllRows(data.RowCount()));
  for (RowIndex row = 0; row < data.RowCount(); ++row) {
    ASSERT_EQ(network.Scores(data.table, RowList{row}).values[0], together.values[row]);
  }
}

TEST_P(KernelTest, CodesAndOrderedLabelsScoreAsTheirRecodedTableDoes) {
  Random random(5);
  Dataset data = RandomDataset({.rows = 150}, random);
  data.schema.features[0].special_codes = {999};
  data.schema.features[1].special_codes = {-9, 0};
  data.schema.features[4].order = {2, 0, 1};
  for (size_t row = 0; row < data.RowCount(); row += 5) {
    data.table.columns[0][row] = 999;
    data.table.columns[1][row + 1] = -9;
    data.table.columns[1][row + 2] = 0;
  }
  data.table.columns[4][3] = kUnseenCategory;
  const Recoding recoding(data.schema);
  Dataset recoded = data;
  recoded.schema = recoding.Apply(data.schema);
  recoded.table = recoding.Apply(data.table);
  NetworkSpec spec = RandomNetwork(recoded, 12, random);
  const Network plain(spec);
  spec.recoding = recoding;
  const Network network(spec);

  RowList shuffled = AllRows(data.RowCount());
  random.Shuffle(shuffled);
  for (const RowList& rows : {AllRows(data.RowCount()), shuffled, RowList{0, 1, 3}}) {
    EXPECT_EQ(network.Scores(data.table, rows).values, plain.Scores(recoded.table, rows).values);
  }
}

// The loss that Backward differentiates, by the reference.
double TotalLoss(const NetworkSpec& spec, const Dataset& data) {
  const Objective objective = ChooseObjective(data.schema);
  const double factor = !objective.PredictsClass() ? 0.5 / std::pow(spec.output.scale, 2) : 1;
  double total = 0;
  for (size_t row = 0; row < data.RowCount(); ++row) {
    const std::vector<double> scores = ReferenceScores(spec, data.table.Row(row));
    total += factor * data.weights[row] * objective.Loss(scores, data.target[row]);
  }
  return total;
}

std::vector<float> KernelGradient(const NetworkSpec& spec, const Dataset& data) {
  const FlatNetwork flat(spec);
  const Examples examples(data, ChooseObjective(data.schema), spec.scales, spec.output);
  std::vector<Block> signals(flat.SignalCount());
  std::vector<Block> deltas(flat.UnitCount());
  std::vector<Block> targets(flat.OutputCount());
  Block weights;
  examples.Load(AllRows(data.RowCount()), 1, &signals[flat.CellSignal(0)], targets.data(), weights);
  EncodeInputs(flat, signals.data());
  Forward(flat, flat.parameters.data(), signals.data());
  std::vector<float> gradient(flat.parameters.size());
  Backward(flat, Readers(flat), flat.parameters.data(), signals.data(),
           {examples.GetObjective(), targets.data(), &weights}, 0, deltas.data());
  AddGradient(flat, signals.data(), deltas.data(), 0, gradient.data());
  return gradient;
}

TEST_P(KernelTest, GradientsMatchFiniteDifferences) {
  constexpr double kStep = 1e-5;
  for (const auto& [classes, power] :
       {std::pair{0, 0.0}, {2, 0.0}, {3, 0.0}, {0, 1.0}, {0, 1.5}, {0, 2.0}}) {
    Random random(10 + classes);
    Dataset data = RandomDataset({.rows = 54, .classes = classes}, random);
    data.schema.loss_power = power;
    if (power > 0) std::ranges::generate(data.target, [&] { return std::exp(random.Normal()); });
    for (size_t row = 0; row < data.RowCount(); ++row) data.weights[row] = row % 2 == 0 ? 0.5 : 1.5;
    NetworkSpec spec = RandomNetwork(data, 6, random);
    const std::vector<float> gradient = KernelGradient(spec, data);

    size_t next = 0;
    const auto check = [&](double& parameter) {
      const double start = parameter;
      parameter = start + kStep;
      const double above = TotalLoss(spec, data);
      parameter = start - kStep;
      const double slope = (above - TotalLoss(spec, data)) / (2 * kStep);
      parameter = start;
      EXPECT_NEAR(gradient[next], slope, 1e-4 * std::max(1.0, std::abs(slope))) << next;
      ++next;
    };
    for (Layer& layer : spec.layers) {
      for (Unit& unit : layer.units) {
        for (Connection& connection : unit.connections) check(connection.weight);
        check(unit.bias);
      }
    }
  }
}

TEST_P(KernelTest, AdamFollowsItsDefinition) {
  const auto filled = [](float value) { return std::vector<float>(kParameterPadding, value); };
  AdamState state{.parameters = filled(1),
                  .gradient = filled(0.5),
                  .first_moment = filled(0.2),
                  .second_moment = filled(0.1),
                  .rate = filled(2),
                  .anchor = filled(0.5),
                  .l2 = filled(1),
                  .l1 = filled(0)};
  state.l1[1] = 0.1;
  state.l1[2] = 100;
  ApplyAdam({.rate = 0.05, .second_decay = 0.5, .first_correction = 2, .second_correction = 4},
            state);
  // The gradient with its penalty is 1, so the moments become 0.28 and 0.55.
  const double rate = 0.1 / std::sqrt(4 * 0.55);
  const double moved = 1 - rate * 2 * 0.28;
  EXPECT_NEAR(state.parameters.back(), moved, 1e-6);
  EXPECT_NEAR(state.parameters[1], moved - rate * 0.1, 1e-6);
  EXPECT_EQ(state.parameters[2], 0);
  EXPECT_EQ(state.gradient, filled(0));
}

TEST(FineTuneTest, TwoThreadsThatShareEachStepGiveTheSameWeightsAsOne) {
  Random random(3);
  const Dataset data = RandomDataset({.rows = 1000, .numeric = 20}, random);
  const RowList rows = AllRows(data.RowCount());
  const TrainingSet set = SetOf(data, rows);
  const Tree tree = RandomTree(data, {.leaves = 100}, random);
  KnownEffects lookups{.curves = std::vector<std::vector<Curve>>(data.schema.features.size())};
  lookups.curves.back() = {
      {.category_points = std::vector(data.schema.features.back().categories.size(), 0.1)}};
  for (const KnownEffects& effects : {KnownEffects(), lookups}) {
    const NetworkSpec start =
        SoftStart(tree, set, CurveEncoding(set, 4, effects), TargetScale(data, set.objective, rows),
                  {.free_splits = true});
    const Examples examples(data, set.objective, start.scales, start.output);
    const auto tuned_weights = [&](int threads) {
      const Schedule schedule{.epochs = 100, .batch_rows = 4 * kBlockRows};
      const Job job{.threads = threads};
      return FlatNetwork(FineTune(start, examples, rows, {}, schedule, Random(1), job)->spec)
          .parameters;
    };
    EXPECT_EQ(tuned_weights(2), tuned_weights(1));
  }
}

}  // namespace
}  // namespace nsnt
