#include "core/distill/committee.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "core/base/advice.h"
#include "core/base/status_macros.h"
#include "core/distill/blend.h"

namespace nsnt {
namespace {

// One member on one fold.
struct Seat {
  size_t plan = 0;
  size_t fold = 0;
  FittedMember member;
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

absl::Status NoRowsToCheck() {
  return InvalidArgument("too few different values of ", Option("options.time"), " or ",
                         Option("options.group"),
                         " are left to check the training on; add rows, or hold out fewer");
}

// Each fold also checks its share of the validation rows.
absl::StatusOr<std::vector<Fold>> CommitteeFolds(const TrainingSet& set, int count, Random random) {
  std::vector<Fold> folds = MixedFolds(set.data, set.rows, count, random);
  if (folds.empty()) return NoRowsToCheck();
  for (size_t i = 0; i < set.validation.size(); ++i)
    folds[i % folds.size()].check.push_back(set.validation[i]);
  return folds;
}

bool IsRough(const MemberPlan& plan) {
  return std::holds_alternative<ForestMember>(plan.kind) ||
         std::holds_alternative<BoosterMember>(plan.kind);
}

// Weighs the plans on the folds that all of them were fitted on, and seats those that get a weight.
void BlendSeats(std::vector<Seat> seats, const CodedRows& coded, const std::vector<Fold>& folds,
                const Recipe& recipe, const Job& job, Committee& committee) {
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
  std::vector<ScoreMatrix> unseen(plans.size(), ScoreMatrix(0, committee.objective.OutputCount()));
  job.ParallelFor(plans.size(), [&](size_t index) {
    std::vector<double>& values = unseen[index].values;
    for (const Seat& seat : seats) {
      if (seat.plan != plans[index] || seat.fold >= shared_folds) continue;
      const std::vector<double> part = seat.member.outputs(coded, folds[seat.fold].check).values;
      values.insert(values.end(), part.begin(), part.end());
    }
  });
  const Blend blend = ChooseBlend({coded.data, committee.objective, checked}, unseen);
  committee.unseen_loss = blend.loss;
  for (Seat& seat : seats) {
    const size_t index = std::ranges::find(plans, seat.plan) - plans.begin();
    const auto& kind = recipe.members[seat.plan].kind;
    // The curves are already the mean of their folds.
    const size_t count = std::holds_alternative<CurvesMember>(kind) ? 1 : fold_counts[index];
    if (blend.weights[index] == 0 || seat.fold >= count) continue;
    const double weight = blend.weights[index] / static_cast<double>(count);
    committee.members.push_back({weight, std::move(seat.member.outputs)});
    if (IsRough(recipe.members[seat.plan])) committee.roughness += weight;
  }
}

// Fills in a committee's coder and members.
struct Convener {
  const Recipe& recipe;
  const v1::NetworkOptions& options;
  Deadline deadline;
  Random random;

  // Each member is stopped and weighed on its fold's rows to check. Uses up `data`, that of `set`.
  absl::Status OnFolds(const TrainingSet& set, Dataset& data, const Job& job,
                       Committee& committee) const {
    NSNT_ASSIGN_OR_RETURN(const std::vector<Fold> folds,
                          CommitteeFolds(set, recipe.folds, random.Fork(1)));
    job.Report("fitting curves", 0);
    NSNT_ASSIGN_OR_RETURN(committee.coder, FeatureCoder::Fit(set, folds, recipe, job));
    const CodedRows coded = committee.coder.CodeTrainingRows(std::move(data), folds);
    std::vector<Seat> seats;
    for (size_t plan = 0; plan < recipe.members.size(); ++plan) {
      const size_t count =
          std::min(folds.size(), FoldsFor(recipe.members[plan], set.rows.size(), recipe));
      for (size_t fold = 0; fold < count; ++fold) seats.push_back({plan, fold});
    }
    NSNT_RETURN_IF_ERROR(
        FitSeats(recipe.members, coded, set.objective, folds, job.Part(0.1, 1), seats));
    BlendSeats(std::move(seats), coded, folds, recipe, job, committee);
    return absl::OkStatus();
  }

  // Members that were stopped on the latest rows would never learn from them, so those only choose.
  absl::Status AfterTrial(const TrainingSet& set, const Job& job, Committee& committee) const {
    const Fold trial = set.CheckFold(recipe.trial_share, random.Fork(1));
    if (trial.check.empty()) return NoRowsToCheck();
    std::vector<MemberPlan> plans = recipe.members;
    NSNT_ASSIGN_OR_RETURN(const Blend blend, Try(set, trial, job.Part(0, 0.5), plans));
    committee.unseen_loss = blend.loss;

    NSNT_ASSIGN_OR_RETURN(const CodedRows coded,
                          Code(set.On(set.rows), trial, job, committee.coder));
    std::vector<Seat> seats;
    for (size_t plan = 0; plan < plans.size(); ++plan) {
      if (blend.weights[plan] == 0) continue;
      const bool curves = std::holds_alternative<CurvesMember>(plans[plan].kind);
      seats.insert(seats.end(), curves ? 1 : FoldsFor(plans[plan], set.rows.size(), recipe),
                   Seat{plan});
      if (IsRough(plans[plan])) committee.roughness += blend.weights[plan];
    }
    const std::vector<Fold> all = {{.fit = {set.rows.begin(), set.rows.end()}}};
    NSNT_RETURN_IF_ERROR(FitSeats(plans, coded, set.objective, all, job.Part(0.5, 1), seats));
    for (Seat& seat : seats) {
      const auto count = static_cast<double>(std::ranges::count(seats, seat.plan, &Seat::plan));
      committee.members.push_back(
          {blend.weights[seat.plan] / count, std::move(seat.member.outputs)});
    }
    return absl::OkStatus();
  }

  // Weighs `plans` on `trial`, and limits each booster to the trees that it kept there. A plan that
  // the table is too large for is dropped.
  absl::StatusOr<Blend> Try(const TrainingSet& set, const Fold& trial, const Job& job,
                            std::vector<MemberPlan>& plans) const {
    std::erase_if(plans, [&](const MemberPlan& plan) {
      return FoldsFor(plan, set.rows.size(), recipe) == 0;
    });
    job.Report("fitting curves", 0);
    FeatureCoder coder;
    NSNT_ASSIGN_OR_RETURN(const CodedRows coded, Code(set.On(trial.fit), trial, job, coder));
    // Only a booster's stop can be repeated without rows to check, so the others run to their end.
    const std::vector<Fold> folds = {trial, {.fit = trial.fit}};
    std::vector<Seat> seats;
    seats.reserve(plans.size());
    for (size_t plan = 0; plan < plans.size(); ++plan) {
      seats.push_back({plan, std::holds_alternative<BoosterMember>(plans[plan].kind) ? 0U : 1U});
    }
    NSNT_RETURN_IF_ERROR(FitSeats(plans, coded, set.objective, folds, job, seats));
    std::vector<ScoreMatrix> unseen;
    unseen.reserve(seats.size());
    for (const Seat& seat : seats) {
      unseen.push_back(seat.member.outputs(coded, trial.check));
      if (auto* booster = std::get_if<BoosterMember>(&plans[seat.plan].kind))
        booster->settings.most_trees = seat.member.trees;
    }
    return ChooseBlend({coded.data, set.objective, trial.check}, unseen);
  }

  // Fits `coder` on the rows of `set`, with its choices made on `trial`, and codes all of the data.
  absl::StatusOr<CodedRows> Code(const TrainingSet& set, const Fold& trial, const Job& job,
                                 FeatureCoder& coder) const {
    NSNT_ASSIGN_OR_RETURN(const std::vector<Fold> folds,
                          CommitteeFolds(set, recipe.folds, random.Fork(1)));
    NSNT_ASSIGN_OR_RETURN(coder, FeatureCoder::Fit(set, folds, recipe, job, &trial));
    return coder.CodeTrainingRows(set.data, folds);
  }

  absl::Status FitSeats(const std::vector<MemberPlan>& plans, const CodedRows& coded,
                        const Objective& objective, const std::vector<Fold>& folds, const Job& job,
                        std::vector<Seat>& seats) const {
    const MemberContext context{coded, recipe, options, deadline};
    std::atomic<size_t> done = 0;
    job.ParallelFor(seats.size(), [&](size_t task) {
      Seat& seat = seats[task];
      const Fold& fold = folds[seat.fold];
      seat.member =
          FitMember(plans[seat.plan], context, {coded.data, objective, fold.fit, fold.check},
                    random.Fork(2 + task), job.Silent())
              .value_or(FittedMember());
      job.Report("fitting the committee",
                 static_cast<double>(++done) / static_cast<double>(seats.size()));
    });
    return job.Check();  // The only way for a member to fail.
  }
};

}  // namespace

ScoreMatrix Committee::Outputs(const Table& table, RowSpan rows, const Job& job) const {
  constexpr size_t kChunkRows = 16384;
  ScoreMatrix blend(rows.size(), objective.OutputCount());
  const size_t chunks = job.threads * (rows.size() / (job.threads * kChunkRows) + 1);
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
  // A forest can give a class no chance at all, or a mean of zero, which no score does.
  constexpr double kLeastProbability = 1e-4;
  const ScoreMatrix outputs = Outputs(table, AllRows(table.RowCount()), job);
  ScoreMatrix scores(outputs.RowCount(), objective.ScoreCount());
  for (size_t row = 0; row < outputs.RowCount(); ++row) {
    std::vector<double> own(outputs.Row(row).begin(), outputs.Row(row).end());
    if (objective.link != Link::kIdentity) {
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
  const Convener convener{recipe, options, deadline, random};
  NSNT_RETURN_IF_ERROR(copy.times.empty() ? convener.OnFolds(copied, copy, job, committee)
                                          : convener.AfterTrial(copied, job, committee));
  return committee;
}

}  // namespace nsnt
