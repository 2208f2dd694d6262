#include "core/distill/committee.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "core/base/status_macros.h"
#include "core/distill/blend.h"

namespace nsnt {
namespace {

// One member on one fold.
struct Seat {
  size_t plan = 0;
  size_t fold = 0;
  MemberOutputs outputs;
};

size_t FoldsFor(const MemberPlan& plan, size_t rows, const Recipe& recipe) {
  const double afforded = std::round(plan.row_budget / static_cast<double>(rows));
  return static_cast<size_t>(std::clamp<double>(afforded, plan.least_folds, recipe.folds));
}

// The rows that the committee sees, training rows first, with a standardised target.
Dataset CopyForCommittee(const TrainingSet& set, RowList rows, Scale scale, size_t most_rows) {
  const RowList validation = EvenSample(set.validation, most_rows);
  rows.insert(rows.end(), validation.begin(), validation.end());
  Dataset data = set.data.Select(rows);
  for (double& target : data.target) target = (target - scale.center) / scale.scale;
  return data;
}

// Each fold also checks its share of the validation rows.
std::vector<Fold> CommitteeFolds(const TrainingSet& set, int count, Random random) {
  std::vector<Fold> folds = CrossValidationFolds(set.data, set.rows, count, random);
  for (size_t i = 0; i < set.validation.size(); ++i)
    folds[i % count].check.push_back(set.validation[i]);
  return folds;
}

// Weighs the plans on the folds that all of them were fitted on, and seats those that get a weight.
void BlendSeats(std::vector<Seat> seats, const CodedRows& coded, const std::vector<Fold>& folds,
                const Recipe& recipe, Committee& committee) {
  std::vector<size_t> plans;
  std::vector<size_t> fold_counts;
  for (const Seat& seat : seats) {
    if (seat.fold == 0) {
      plans.push_back(seat.plan);
      fold_counts.push_back(0);
    }
    ++fold_counts.back();
  }
  const size_t shared_folds = std::ranges::min(fold_counts);
  RowList checked;
  for (size_t fold = 0; fold < shared_folds; ++fold) {
    checked.insert(checked.end(), folds[fold].check.begin(), folds[fold].check.end());
  }
  std::vector<ScoreMatrix> unseen;
  for (const Seat& seat : seats) {
    if (seat.fold == 0) unseen.emplace_back(0, committee.objective.OutputCount());
    if (seat.fold >= shared_folds) continue;
    const std::vector<double> part = seat.outputs(coded, folds[seat.fold].check).values;
    unseen.back().values.insert(unseen.back().values.end(), part.begin(), part.end());
  }
  const Blend blend = ChooseBlend(coded.data, checked, unseen);
  committee.unseen_loss = blend.loss;
  for (Seat& seat : seats) {
    const size_t index = std::ranges::find(plans, seat.plan) - plans.begin();
    const auto& kind = recipe.members[seat.plan].kind;
    // The curves are already the mean of their folds.
    const size_t count = std::holds_alternative<CurvesMember>(kind) ? 1 : fold_counts[index];
    if (blend.weights[index] == 0 || seat.fold >= count) continue;
    const double weight = blend.weights[index] / static_cast<double>(count);
    committee.members.push_back({weight, std::move(seat.outputs)});
    if (std::holds_alternative<ForestMember>(kind) || std::holds_alternative<BoosterMember>(kind)) {
      committee.roughness += weight;
    }
  }
}

}  // namespace

ScoreMatrix Committee::Outputs(const Table& table, RowSpan rows, const Job& job) const {
  constexpr size_t kChunkRows = 16384;
  ScoreMatrix blend(rows.size(), objective.OutputCount());
  const size_t chunks = std::max<size_t>(job.threads, rows.size() / kChunkRows + 1);
  job.ParallelFor(chunks, [&](size_t chunk) {
    if (job.Cancelled()) return;
    const size_t first = rows.size() * chunk / chunks;
    const RowList part = AllRows(rows.size() * (chunk + 1) / chunks - first);
    const CodedRows coded = coder.Code(table.Select(rows.subspan(first, part.size())));
    const auto sums =
        std::span(blend.values).subspan(first * blend.width, part.size() * blend.width);
    for (const auto& [weight, outputs] : members) {
      if (job.Cancelled()) return;
      const std::vector<double> own = outputs(coded, part).values;
      for (size_t i = 0; i < own.size(); ++i) sums[i] += weight * own[i];
    }
    for (double& sum : sums) sum = target_scale.center + target_scale.scale * sum;
  });
  return blend;
}

ScoreMatrix Committee::Scores(const Table& table, const Job& job) const {
  // A forest can give a class no chance at all, which no score does.
  constexpr double kLeastProbability = 1e-4;
  const ScoreMatrix outputs = Outputs(table, AllRows(table.RowCount()), job);
  ScoreMatrix scores(outputs.RowCount(), objective.ScoreCount());
  for (size_t row = 0; row < outputs.RowCount(); ++row) {
    std::vector<double> own(outputs.Row(row).begin(), outputs.Row(row).end());
    if (objective.PredictsClass()) {
      for (double& probability : own) probability += kLeastProbability;
    }
    std::ranges::copy(objective.ToScores(std::move(own)), scores.Row(row).begin());
  }
  return scores;
}

bool CanTrainCommittee(const TrainingSet& set, const Recipe& recipe) {
  const std::vector<double>& target = set.data.target;
  return set.rows.size() >= recipe.least_committee_rows &&
         std::ranges::any_of(set.rows,
                             [&](RowIndex row) { return target[row] != target[set.rows[0]]; });
}

absl::StatusOr<Committee> TrainCommittee(const TrainingSet& set, const Recipe& recipe,
                                         const v1::NetworkOptions& options, Deadline deadline,
                                         Random random, const Job& job) {
  Committee committee{.objective = set.objective,
                      .target_scale = TargetScale(set.data, set.objective, set.rows)};
  const size_t most_rows = std::min(recipe.most_committee_rows,
                                    recipe.most_committee_scores / set.objective.ScoreCount());
  const RowList sample = SampleRows(set.data, set.rows, most_rows, random.Fork(0));
  committee.seen_rows = sample.size();
  Dataset copy = CopyForCommittee(set, sample, committee.target_scale, most_rows);
  const RowList all = AllRows(copy.RowCount());
  const TrainingSet copied{copy, set.objective, RowSpan(all).first(sample.size()),
                           RowSpan(all).subspan(sample.size()), set.trends};
  const std::vector<Fold> folds = CommitteeFolds(copied, recipe.folds, random.Fork(1));
  job.Report("fitting curves", 0);
  NSNT_ASSIGN_OR_RETURN(committee.coder, FeatureCoder::Fit(copied, folds, recipe, job));
  const CodedRows coded = committee.coder.CodeTrainingRows(std::move(copy), folds);

  std::vector<Seat> seats;
  for (size_t plan = 0; plan < recipe.members.size(); ++plan) {
    for (size_t fold = 0; fold < FoldsFor(recipe.members[plan], sample.size(), recipe); ++fold) {
      seats.push_back({plan, fold});
    }
  }
  const MemberContext context{coded, recipe, options, deadline};
  const Job fitting = job.Part(0.1, 1);
  std::atomic<size_t> done = 0;
  job.ParallelFor(seats.size(), [&](size_t task) {
    Seat& seat = seats[task];
    const Fold& fold = folds[seat.fold];
    seat.outputs = FitMember(recipe.members[seat.plan], context,
                             {coded.data, set.objective, fold.fit, fold.check},
                             random.Fork(2 + task), job.Subtask())
                       .value_or(nullptr);
    fitting.Report("fitting the committee",
                   static_cast<double>(++done) / static_cast<double>(seats.size()));
  });
  NSNT_RETURN_IF_ERROR(job.Check());  // The only way for a member to fail.
  BlendSeats(std::move(seats), coded, folds, recipe, committee);
  return committee;
}

}  // namespace nsnt
