#include "core/distill/committee.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <numeric>
#include <utility>

#include "core/base/status_macros.h"
#include "core/data/folds.h"
#include "core/distill/blend.h"
#include "core/distill/forest.h"
#include "core/network/network.h"
#include "core/tree/cart.h"

namespace nsnt {
namespace {

using Predict = Committee::Predict;
// Fits one kind of member on a fold.
using Candidate = std::function<absl::StatusOr<Predict>(const Fold&, Random, const Job&)>;

// Up to this many rows one validation split would choose badly, so every row is checked in turn.
constexpr size_t kCrossValidationRows = 2500;
constexpr int kFolds = 5;
constexpr double kCheckShare = 0.1;

std::vector<Fold> MakeFolds(const TrainingSet& set, Random random) {
  if (set.rows.size() > kCrossValidationRows) {
    Fold fold = set.CheckFold(kCheckShare, random);
    if (!fold.check.empty()) return {std::move(fold)};
  }
  std::vector<Fold> folds = CrossValidationFolds(set.data, set.rows, kFolds, random);
  for (size_t i = 0; i < set.validation.size(); ++i) {
    folds[i % kFolds].check.push_back(set.validation[i]);
  }
  return folds;
}

Predict NetworkMember(NetworkSpec spec, const Objective& objective) {
  return [network = std::make_shared<Network>(WithoutIdleConnections(std::move(spec))), objective](
             const Table& table, RowSpan rows) {
    return objective.ToOutputs(network->Scores(table, rows));
  };
}

Candidate SoftCandidate(const TrainingSet& set, const v1::NetworkOptions& options,
                        Deadline deadline, int leaves, SoftRecipe recipe) {
  return [=, &set, &options](const Fold& fold, Random random,
                             const Job& job) -> absl::StatusOr<Predict> {
    const Dataset& data = set.data;
    NSNT_ASSIGN_OR_RETURN(
        const Tree tree, GrowCart(data, fold.fit, {.max_leaves = leaves, .min_leaf_rows = 3}, job));
    const Encoding encoding = SoftEncoding(recipe, data, fold.fit);
    const Scale output = TargetScale(data, set.objective, fold.fit);
    const Schedule schedule = WithOptions(SoftSchedule(recipe, fold.fit.size()), options, deadline);
    NSNT_ASSIGN_OR_RETURN(
        Tuned tuned, FineTune(SoftStart(tree, set.On(fold.fit), encoding, output, recipe.shape),
                              Examples(data, set.objective, encoding.front.scales, output),
                              fold.fit, fold.check, schedule, random, job));
    return NetworkMember(std::move(tuned.spec), set.objective);
  };
}

Candidate ForestCandidate(const Dataset& data, int trees, double feature_share) {
  return [=, &data](const Fold& fold, Random random, const Job& job) -> absl::StatusOr<Predict> {
    NSNT_ASSIGN_OR_RETURN(Forest forest,
                          Forest::Grow(data, fold.fit, trees, feature_share, random, job));
    return std::bind_front(&Forest::Outputs, std::make_shared<Forest>(std::move(forest)));
  };
}

// A small table is cheap to fit and easy to overfit, so it gets unlike shapes: smooth, nearly
// linear, sharp, and tiny but all but free of penalties, which finds faint directions.
std::vector<Candidate> SmallTableCandidates(const TrainingSet& set,
                                            const v1::NetworkOptions& options, Deadline deadline) {
  return {SoftCandidate(set, options, deadline, 32,
                        {.learn_curves = false, .rate = 0.01, .least_steps = 1000}),
          SoftCandidate(set, options, deadline, 16,
                        {.shape = {.leaf_lift = 1}, .learn_curves = false, .least_steps = 600}),
          SoftCandidate(
              set, options, deadline, 32,
              {.shape = {.contrast = {2, 1}, .leaf_lift = 0}, .penalty = 0.1, .least_steps = 1000}),
          SoftCandidate(set, options, deadline, 4,
                        {.shape = {.leaf_lift = 0},
                         .learn_curves = false,
                         .rate = 0.1,
                         .penalty = 0.01,
                         .least_steps = 2000}),
          ForestCandidate(set.data, 12, 1),
          ForestCandidate(set.data, 12, 0.33)};
}

std::vector<Candidate> LargeTableCandidates(const TrainingSet& set,
                                            const v1::NetworkOptions& options, Deadline deadline) {
  const int leaves = AffordableLeaves(set.data.schema) / 2;
  const int epochs = std::min(40, 600'000 / static_cast<int>(set.rows.size()));
  return {SoftCandidate(set, options, deadline, leaves, {.epochs = epochs, .batch_rows = 128}),
          SoftCandidate(
              set, options, deadline, leaves,
              {.shape = {.contrast = {1, 1}, .leaf_lift = 0}, .epochs = epochs, .batch_rows = 128}),
          ForestCandidate(set.data, 16, 0.6)};
}

// Runs fit(0) .. fit(count - 1) side by side, and reports as each ends.
absl::StatusOr<std::vector<Predict>> FitAll(
    size_t count, const Job& job, const std::function<absl::StatusOr<Predict>(size_t)>& fit) {
  std::vector<Predict> fitted(count);
  std::atomic<size_t> done = 0;
  job.ParallelFor(count, [&](size_t task) {
    fitted[task] = fit(task).value_or(nullptr);
    job.Report("trying shapes", static_cast<double>(++done) / static_cast<double>(count));
  });
  NSNT_RETURN_IF_ERROR(job.Check());  // The only way for a fit to fail.
  return fitted;
}

// `fitted` holds each candidate's member for each fold.
Blend BlendOnUnseenRows(const TrainingSet& set, const std::vector<Fold>& folds,
                        const std::vector<Predict>& fitted) {
  RowList checked;
  for (const Fold& fold : folds)
    checked.insert(checked.end(), fold.check.begin(), fold.check.end());
  std::vector<ScoreMatrix> unseen(fitted.size() / folds.size());
  for (size_t task = 0; task < fitted.size(); ++task) {
    const ScoreMatrix part = fitted[task](set.data.table, folds[task % folds.size()].check);
    ScoreMatrix& all = unseen[task / folds.size()];
    all.width = part.width;
    all.values.insert(all.values.end(), part.values.begin(), part.values.end());
  }
  return ChooseBlend(set.data, checked, unseen,
                     TargetScale(set.data, set.objective, set.rows).scale);
}

// On a large table the last candidate, the forest, is a small pilot. Where it has earned a say,
// this grows it further, on all the training rows.
absl::Status EnlargeForest(const TrainingSet& set, Random random, const Job& job,
                           std::vector<Committee::Member>& members) {
  constexpr size_t kMore = 2;
  if (members.back().weight < 0.2) return absl::OkStatus();
  const Candidate forest =
      LargeTableCandidates(set, v1::NetworkOptions::default_instance(), std::nullopt).back();
  NSNT_ASSIGN_OR_RETURN(std::vector<Predict> more, FitAll(kMore, job, [&](size_t task) {
                          return forest({.fit = {set.rows.begin(), set.rows.end()}},
                                        random.Fork(task), job.Subtask());
                        }));
  const double weight = members.back().weight /= kMore + 1;
  for (Predict& predict : more) members.push_back({weight, std::move(predict)});
  return absl::OkStatus();
}

}  // namespace

ScoreMatrix Committee::Outputs(const Table& table, const Job& job) const {
  constexpr size_t kMostChunkRows = 32768;
  const RowList rows = AllRows(table.RowCount());
  const size_t chunks = std::max<size_t>(job.threads, rows.size() / kMostChunkRows + 1);
  ScoreMatrix blend(rows.size(), width);
  job.ParallelFor(chunks, [&](size_t chunk) {
    const size_t first = rows.size() * chunk / chunks;
    const RowSpan part = RowSpan(rows).subspan(first, rows.size() * (chunk + 1) / chunks - first);
    for (const auto& [weight, predict] : members) {
      if (job.Cancelled()) return;
      const std::vector<double> own = predict(table, part).values;
      for (size_t i = 0; i < own.size(); ++i) blend.values[first * width + i] += weight * own[i];
    }
  });
  return blend;
}

absl::StatusOr<Committee> TrainCommittee(const TrainingSet& set, const v1::NetworkOptions& options,
                                         Deadline deadline, Random random, const Job& job) {
  const std::vector<Fold> folds = MakeFolds(set, random.Fork(0));
  const bool large = folds.size() == 1;
  const std::vector<Candidate> candidates = large ? LargeTableCandidates(set, options, deadline)
                                                  : SmallTableCandidates(set, options, deadline);
  NSNT_ASSIGN_OR_RETURN(
      std::vector<Predict> fitted,
      FitAll(candidates.size() * folds.size(), job.Part(0, 0.8), [&](size_t task) {
        return candidates[task / folds.size()](folds[task % folds.size()], random.Fork(2 + task),
                                               job.Subtask());
      }));

  const Blend blend = BlendOnUnseenRows(set, folds, fitted);
  Committee committee{
      .width = std::max<size_t>(1, set.data.schema.classes.size()),
      .unseen_loss = blend.loss,
      .forest_share = std::reduce(blend.weights.end() - (large ? 1 : 2), blend.weights.end())};
  for (size_t task = 0; task < fitted.size(); ++task) {
    const double weight = blend.weights[task / folds.size()] / static_cast<double>(folds.size());
    committee.members.push_back({weight, std::move(fitted[task])});
  }
  if (large) {
    NSNT_RETURN_IF_ERROR(EnlargeForest(set, random.Fork(1), job.Part(0.8, 1), committee.members));
  }
  std::erase_if(committee.members, [](const auto& member) { return member.weight == 0; });
  return committee;
}

}  // namespace nsnt
