#include "core/distill/student_data.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/base/status_macros.h"
#include "core/distill/committee.h"
#include "core/distill/extra_rows.h"

namespace nsnt {
namespace {

constexpr size_t kLeastCommitteeRows = 10;
constexpr size_t kMostCommitteeRows = 50'000;

// Applies the caller's choices of shape. Under the paper's connections the curves stay as they
// start.
SoftRecipe WithShapeOptions(SoftRecipe recipe, const v1::NetworkOptions& options) {
  recipe.shape.contrast = WithOptions(recipe.shape.contrast, options);
  if (options.strict_connections()) {
    recipe.shape.free_splits = recipe.shape.linear_term = recipe.learn_curves = false;
  }
  return recipe;
}

StudentData RealRows(const TrainingSet& set, const v1::NetworkOptions& options, Random random) {
  constexpr double kCheckRows = 20'000;
  const Dataset& data = set.data;
  const auto rows = static_cast<double>(set.rows.size());
  const bool large = set.rows.size() > kMostCommitteeRows;
  const SoftRecipe recipe = WithShapeOptions(
      {.shape = {.contrast = {1, 1}},
       .rate = 0.02,
       .epochs = static_cast<int>(std::clamp(4e6 / rows, 5.0, 40.0)),
       .least_steps = 200,
       .batch_rows = 256,
       .replicas =
           large ? std::bit_floor(std::clamp<size_t>(set.rows.size() / 200'000, 2, 16)) : 1},
      options);
  Encoding encoding = SoftEncoding(recipe, data, set.rows);
  const Scale output = TargetScale(data, set.objective, set.rows);
  Examples examples(data, set.objective, encoding.front.scales, output);
  const Fold fold = set.CheckFold(large ? std::min(0.1, kCheckRows / rows) : 0, random);
  return {.recipe = recipe,
          .encoding = std::move(encoding),
          .output = output,
          .examples = std::move(examples),
          .rows = fold,
          .tree_rows = fold.fit};
}

// `real` with the teacher's number, or its log-odds, as the target.
Dataset Guide(const Schema& schema, Table real, std::vector<double> weights,
              const ScoreMatrix& outputs) {
  constexpr double kSmoothing = 0.01;
  Dataset guide{.schema = {.features = schema.features},
                .table = std::move(real),
                .weights = std::move(weights)};
  for (size_t row = 0; row < guide.weights.size(); ++row) {
    const std::span<const double> output = outputs.Row(row);
    guide.target.push_back(output.size() == 1
                               ? output[0]
                               : std::log((output[1] + kSmoothing) / (output[0] + kSmoothing)));
  }
  return guide;
}

// `real`, then extra rows close to it. A small table's rows say little about where others may fall,
// so there they range further.
Table WithExtraRows(const Schema& schema, Table real, Random random, const Job& job) {
  const size_t rows = real.RowCount();
  const Reach reach{
      .neighbours = 10, .least_step = -0.2, .most_step = 1, .stray_share = rows < 1000 ? 0.15 : 0};
  AppendExtraRows(schema, std::min<size_t>(7000 + 5 * rows, 40'000), random, job, real, reach);
  return real;
}

// The last extra rows are for checking. Real rows count three times, as only they are sure to be
// typical.
Fold TaughtRows(size_t real_rows, size_t all_rows) {
  constexpr int kCheckRows = 1000;
  Fold fold{.fit = AllRows(all_rows)};
  fold.check.assign(fold.fit.end() - kCheckRows, fold.fit.end());
  fold.fit.resize(all_rows - kCheckRows);
  for (size_t i = 0; i < 2 * real_rows; ++i) fold.fit.push_back(i % real_rows);
  return fold;
}

absl::StatusOr<StudentData> CommitteeRows(const TrainingSet& set, const v1::NetworkOptions& options,
                                          Deadline deadline, Random random, const Job& job) {
  // A real row's number is moved this far from the committee's to its own, which lets the network
  // pick up fine detail that the committee smoothed over.
  constexpr double kTruthShare = 0.3;
  const Dataset& data = set.data;
  const RowSpan training = set.rows;
  const int classes = data.schema.ClassCount();
  NSNT_ASSIGN_OR_RETURN(const Committee committee,
                        TrainCommittee(set, options, deadline, random.Fork(0), job.Part(0, 0.8)));

  job.Report("making lessons", 0.8);
  Table real{.columns = std::vector<std::vector<double>>(data.table.columns.size())};
  for (const RowIndex row : training) real.AppendRow(data.table.Row(row));
  const Table table = WithExtraRows(data.schema, real, random.Fork(1), job);
  ScoreMatrix outputs = committee.Outputs(table, job);
  NSNT_RETURN_IF_ERROR(job.Check());
  for (size_t i = 0; classes == 0 && i < training.size(); ++i) {
    outputs.values[i] = std::lerp(outputs.values[i], data.target[training[i]], kTruthShare);
  }
  std::vector<double> weights(table.RowCount());
  for (size_t i = 0; i < weights.size(); ++i)
    weights[i] = data.weights[training[i % training.size()]];

  // The rougher the target, the sharper the splits start.
  const SoftRecipe recipe =
      WithShapeOptions({.shape = {.contrast = {.split = 1 + 4 * committee.forest_share, .leaf = 1}},
                        .penalty = 0.05,
                        .epochs = training.size() > 20'000 ? 12 : 20,
                        .batch_rows = table.RowCount() > 20'000 ? 128U : 64U},
                       options);
  Encoding encoding = SoftEncoding(recipe, data, training);
  const Scale output = TargetScale(data, set.objective, training);
  Examples examples(table, weights, outputs, set.objective, encoding.front.scales, output);
  StudentData lessons{.recipe = recipe,
                      .encoding = std::move(encoding),
                      .output = output,
                      .examples = std::move(examples),
                      .rows = TaughtRows(training.size(), table.RowCount()),
                      .teacher_loss = committee.unseen_loss,
                      .tree_rows = {training.begin(), training.end()}};
  if (classes <= 2) {
    weights.resize(training.size());
    lessons.guide = Guide(data.schema, std::move(real), std::move(weights), outputs);
    lessons.tree_rows = AllRows(training.size());
  }
  return lessons;
}

}  // namespace

bool UsesCommittee(const TrainingSet& set) {
  const RowSpan rows = set.rows;
  const std::vector<double>& target = set.data.target;
  return rows.size() >= kLeastCommitteeRows && rows.size() <= kMostCommitteeRows &&
         std::ranges::any_of(rows, [&](RowIndex row) { return target[row] != target[rows[0]]; });
}

absl::StatusOr<StudentData> PrepareStudent(const TrainingSet& set,
                                           const v1::NetworkOptions& options, Deadline deadline,
                                           Random random, const Job& job) {
  if (UsesCommittee(set)) return CommitteeRows(set, options, deadline, random, job);
  return RealRows(set, options, random);
}

}  // namespace nsnt
