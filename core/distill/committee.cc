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

// One fit of a member.
struct Seat {
  size_t plan = 0;
  RowSpan fit;
  RowSpan check;  // It stops on these, if there are any.
  FittedMember member;
};

// Each plan, fitted on some folds and weighed on their rows to check.
struct Trial {
  std::vector<MemberPlan> plans;
  std::vector<Seat> seats;
  Blend blend;
};

// How many fits of `rows` rows `budget` pays for.
size_t FitsWithin(double budget, size_t rows, const Recipe& recipe) {
  return static_cast<size_t>(
      std::clamp<double>(std::round(budget / static_cast<double>(rows)), 1, recipe.folds));
}

// How many fits a member has earned by its weight. `tried` of them are already made.
size_t FitsEarned(const MemberPlan& plan, double weight, size_t rows, size_t tried,
                  const Recipe& recipe) {
  if (weight == 0) return 0;
  if (std::holds_alternative<CurvesMember>(plan.kind)) return 1;  // They are their folds' mean.
  // A table small enough to try every fold is too small to trust its weights so far.
  if (std::cmp_equal(FitsWithin(recipe.trial_rows, rows, recipe), recipe.folds))
    return tried > 0 ? tried : FitsWithin(plan.row_budget, rows, recipe);
  const double seats = std::max(recipe.least_seats, recipe.seat_rows / static_cast<double>(rows));
  return std::max(tried, std::min(static_cast<size_t>(std::ceil(weight * seats)),
                                  FitsWithin(plan.row_budget, rows, recipe)));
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

// Where a few rows decide the loss, as with heavy tails, one fold would choose weights by chance.
size_t TrialFolds(const CodedRows& coded, const TrainingSet& set, const Recipe& recipe) {
  ScoreMatrix curves(set.rows.size(), set.objective.OutputCount());
  for (size_t i = 0; i < set.rows.size(); ++i)
    set.objective.ToOutputs(coded.curve_scores.Row(set.rows[i]), curves.Row(i));
  const double noise = ChooseBlend({coded.data, set.objective, set.rows}, {curves}).noise;
  const double steady = std::ceil(recipe.folds * noise / std::pow(recipe.steady_loss_error, 2));
  const auto most =
      static_cast<double>(FitsWithin(recipe.most_trial_rows, set.rows.size(), recipe));
  return std::max(FitsWithin(recipe.trial_rows, set.rows.size(), recipe),
                  static_cast<size_t>(std::fmin(steady, most)));
}

// Fills in a committee's coder and members.
struct Convener {
  const Recipe& recipe;
  const v1::NetworkOptions& options;
  Deadline deadline;
  Random random;

  // The trial is on random folds, and its fits stay. Uses up `data`, that of `set`.
  absl::Status OnFolds(const TrainingSet& set, Dataset& data, const Job& job,
                       Committee& committee) const {
    NSNT_ASSIGN_OR_RETURN(const std::vector<Fold> folds,
                          CommitteeFolds(set, recipe.folds, random.Fork(1)));
    job.Report("fitting curves", 0);
    NSNT_ASSIGN_OR_RETURN(committee.coder, FeatureCoder::Fit(set, folds, recipe, job));
    const CodedRows coded = committee.coder.CodeTrainingRows(std::move(data), folds);
    const size_t count = std::min(folds.size(), TrialFolds(coded, set, recipe));
    NSNT_ASSIGN_OR_RETURN(Trial trial, Try(coded, set, std::span(folds).first(count),
                                           /*fits_stay=*/true, job.Part(0.2, 0.6)));
    return SeatMembers(coded, set, std::move(trial), job.Part(0.6, 1), committee);
  }

  // Members that were stopped on the latest rows would never learn from them, so those only choose.
  absl::Status AfterLatestRows(const TrainingSet& set, const Job& job, Committee& committee) const {
    const Fold latest = set.CheckFold(recipe.latest_share, random.Fork(1));
    if (latest.check.empty()) return NoRowsToCheck();
    job.Report("fitting curves", 0);
    NSNT_ASSIGN_OR_RETURN(CodedRows coded, Code(set.On(latest.fit), latest, job, committee.coder));
    NSNT_ASSIGN_OR_RETURN(Trial trial,
                          Try(coded, set, {&latest, 1}, /*fits_stay=*/false, job.Part(0.1, 0.5)));
    coded = {};
    NSNT_ASSIGN_OR_RETURN(coded, Code(set.On(set.rows), latest, job, committee.coder));
    return SeatMembers(coded, set, std::move(trial), job.Part(0.5, 1), committee);
  }

  // Fits `coder` on the rows of `set`, with its choices made on `latest`, and codes all of the
  // data.
  absl::StatusOr<CodedRows> Code(const TrainingSet& set, const Fold& latest, const Job& job,
                                 FeatureCoder& coder) const {
    NSNT_ASSIGN_OR_RETURN(const std::vector<Fold> folds,
                          CommitteeFolds(set, recipe.folds, random.Fork(1)));
    NSNT_ASSIGN_OR_RETURN(coder, FeatureCoder::Fit(set, folds, recipe, job, &latest));
    return coder.CodeTrainingRows(set.data, folds);
  }

  // Each booster's plan is then limited by the trees that it kept.
  absl::StatusOr<Trial> Try(const CodedRows& coded, const TrainingSet& set,
                            std::span<const Fold> folds, bool fits_stay, const Job& job) const {
    Trial trial;
    for (const MemberPlan& plan : recipe.members) {
      if (set.rows.size() < plan.least_rows || set.rows.size() > plan.most_rows) continue;
      // Only a booster's stop can be repeated without rows to check.
      const bool stops = fits_stay || std::holds_alternative<BoosterMember>(plan.kind);
      for (const Fold& fold : folds) {
        trial.seats.push_back({trial.plans.size(), fold.fit, stops ? fold.check : RowSpan()});
      }
      trial.plans.push_back(plan);
    }
    NSNT_RETURN_IF_ERROR(FitSeats(coded, set.objective, trial.plans, 0, job, trial.seats));
    RowList checked;
    for (const Fold& fold : folds)
      checked.insert(checked.end(), fold.check.begin(), fold.check.end());
    std::vector unseen(trial.plans.size(), ScoreMatrix(0, set.objective.OutputCount()));
    job.ParallelFor(trial.plans.size(), [&](size_t plan) {
      double trees = 0;
      for (size_t fold = 0; fold < folds.size(); ++fold) {
        const FittedMember& member = trial.seats[plan * folds.size() + fold].member;
        const std::vector<double> part = member.outputs(coded, folds[fold].check).values;
        unseen[plan].values.insert(unseen[plan].values.end(), part.begin(), part.end());
        trees += member.trees / static_cast<double>(folds.size());
      }
      if (auto* booster = std::get_if<BoosterMember>(&trial.plans[plan].kind)) {
        booster->settings.most_trees =
            static_cast<int>(fits_stay ? recipe.more_trees * trees : trees);
      }
    });
    trial.blend = ChooseBlend({coded.data, set.objective, checked}, unseen);
    if (!fits_stay) trial.seats.clear();
    return trial;
  }

  // Gives each member the fits that it has earned. Those that the trial lacks are on all rows.
  absl::Status SeatMembers(const CodedRows& coded, const TrainingSet& set, Trial trial,
                           const Job& job, Committee& committee) const {
    const size_t tried = trial.seats.size() / trial.plans.size();
    const bool late = deadline && Schedule::Clock::now() >= *deadline;  // To tune more networks.
    std::vector<double> shares(trial.plans.size());                     // The weight of one fit.
    std::vector<Seat> more;
    for (size_t plan = 0; plan < trial.plans.size(); ++plan) {
      const double weight = trial.blend.weights[plan];
      size_t count = FitsEarned(trial.plans[plan], weight, set.rows.size(), tried, recipe);
      if (late && tried > 0 && std::holds_alternative<NetworkMember>(trial.plans[plan].kind))
        count = std::min(count, tried);
      if (IsRough(trial.plans[plan])) committee.roughness += weight;
      for (size_t fit = 0; fit < count; ++fit) {
        shares[plan] = weight / static_cast<double>(count);
        if (fit >= tried) {
          more.push_back({plan, set.rows});
        } else {
          committee.members.push_back(
              {shares[plan], std::move(trial.seats[plan * tried + fit].member.outputs)});
        }
      }
    }
    NSNT_RETURN_IF_ERROR(
        FitSeats(coded, set.objective, trial.plans, trial.seats.size(), job, more));
    for (Seat& seat : more)
      committee.members.push_back({shares[seat.plan], std::move(seat.member.outputs)});
    committee.unseen_loss = trial.blend.loss;
    committee.curves_loss = trial.blend.losses_alone.front();
    return absl::OkStatus();
  }

  absl::Status FitSeats(const CodedRows& coded, const Objective& objective,
                        const std::vector<MemberPlan>& plans, size_t seats_before, const Job& job,
                        std::vector<Seat>& seats) const {
    const MemberContext context{coded, recipe, options, deadline};
    std::atomic<size_t> done = 0;
    job.ParallelFor(seats.size(), [&](size_t task) {
      Seat& seat = seats[task];
      seat.member =
          FitMember(plans[seat.plan], context, {coded.data, objective, seat.fit, seat.check},
                    random.Fork(2 + seats_before + task), job.Silent())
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
                                          : convener.AfterLatestRows(copied, job, committee));
  return committee;
}

}  // namespace nsnt
