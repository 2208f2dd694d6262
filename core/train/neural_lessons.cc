#include "core/train/neural_lessons.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/status_macros.h"
#include "core/network/harden_rows.h"
#include "core/train/neural_committee.h"

namespace nsnt {
namespace {

constexpr size_t kLeastCommitteeRows = 10;
const size_t kMostCommitteeRows = 50'000;

// Applies the caller's choices of shape. Under the paper's connections the curves stay as they
// start.
SoftRecipe WithShapeOptions(SoftRecipe recipe, const v1::NetworkOptions& options) {
  recipe.shape.contrast = WithOptions(recipe.shape.contrast, options);
  if (options.strict_connections()) {
    recipe.shape.free_splits = recipe.shape.linear_term = recipe.learn_curves = false;
  }
  return recipe;
}

Lessons RealLessons(const Problem& problem, Random random) {
  constexpr double kCheckRows = 20'000;
  const Dataset& data = problem.data;
  const auto rows = static_cast<double>(problem.training.size());
  const bool large = problem.training.size() > kMostCommitteeRows;
  const SoftRecipe recipe =
      WithShapeOptions({.shape = {.contrast = {1, 1}},
                        .rate = 0.02,
                        .epochs = static_cast<int>(std::clamp(4e6 / rows, 5.0, 40.0)),
                        .least_steps = 200,
                        .batch_rows = static_cast<size_t>(256)},
                       problem.options.network());
  Encoding encoding = SoftEncoding(recipe, data, problem.training);
  const Scale output = TargetScale(data, problem.training);
  Examples examples(data, encoding.front.scales, output);
  return {.recipe = recipe,
          .encoding = std::move(encoding),
          .output = output,
          .examples = std::move(examples),
          .rows = ValidationFold(problem, large ? std::min(0.1, kCheckRows / rows) : 0, random)};
}

// Rows between neighbours leave most of a wide table's space empty. So up to a fifth of the cells
// of each extra row are taken from real rows at random.
void Scatter(Table& table, size_t real_rows, Random random) {
  std::vector<double> shares(table.RowCount());
  for (double& share : shares) share = 0.2 * std::pow(random.Uniform(), 1);
  for (std::vector<double>& column : table.columns) {
    for (size_t row = real_rows; row < column.size(); ++row) {
      if (random.Uniform() < shares[row]) column[row] = column[random.Below(real_rows)];
    }
  }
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

absl::StatusOr<Lessons> TaughtLessons(const Problem& problem, Deadline deadline, Random random,
                                      const Job& job) {
  constexpr size_t kCheckRows = 1000;
  const Dataset& data = problem.data;
  NSNT_ASSIGN_OR_RETURN(const Committee committee,
                        TrainCommittee(problem, deadline, random.Fork(0), job.Part(0, 0.8)));

  job.Report("making lessons", 0.8);
  Table real{.columns = std::vector<std::vector<double>>(data.table.columns.size())};
  for (const RowIndex row : problem.training) real.AppendRow(data.table.Row(row));
  const size_t real_rows = problem.training.size();
  const size_t extra_rows = std::min<size_t>(7000 + 5 * real_rows, 40'000);
  Table table = real;
  AppendExtraRows(data.schema, extra_rows, random.Fork(1), job, table);
  NSNT_RETURN_IF_ERROR(job.Check());
  if (real_rows < 1000) Scatter(table, real_rows, random.Fork(2));
  ScoreMatrix outputs = committee.Outputs(table, job);
  NSNT_RETURN_IF_ERROR(job.Check());
  if (outputs.width == 1)
    for (size_t i = 0; i < real_rows; ++i)
      outputs.values[i] += 0.3 * (data.target[problem.training[i]] - outputs.values[i]);
  std::vector<double> weights(table.RowCount());
  for (size_t i = 0; i < weights.size(); ++i)
    weights[i] = data.weights[problem.training[i % real_rows]];

  const SoftRecipe recipe =
      WithShapeOptions({.shape = {.contrast = {1 + 4 * committee.forest_share, 1}, .leaf_lift = .5},
                        .rate = 0.02,
                        .penalty = 0.05,
                        .epochs = 20,
                        .batch_rows = size_t(extra_rows > 20'000 ? 128 : 64U)},
                       problem.options.network());
  Encoding encoding = SoftEncoding(recipe, data, problem.training);
  const Scale output = TargetScale(data, problem.training);
  const int classes = data.schema.ClassCount();
  Examples examples(table, weights, outputs, SmoothLink(classes), encoding.front.scales, output);
  Lessons lessons{.recipe = recipe,
                  .encoding = std::move(encoding),
                  .output = output,
                  .examples = std::move(examples),
                  .rows = {.fit = AllRows(weights.size())},
                  .teacher_loss = committee.unseen_loss};
  lessons.rows.check.assign(lessons.rows.fit.end() - kCheckRows, lessons.rows.fit.end());
  lessons.rows.fit.resize(weights.size() - kCheckRows);
  for (int i = 0; i < 2; ++i)
    for (size_t j = 0; j < real_rows; ++j) lessons.rows.fit.push_back(j);
  weights.resize(real_rows);
  if (classes <= 2)
    lessons.guide = Guide(data.schema, std::move(real), std::move(weights), outputs);
  return lessons;
}

}  // namespace

bool UsesCommittee(const Problem& problem) {
  return problem.training.size() >= kLeastCommitteeRows &&
         problem.training.size() <= kMostCommitteeRows;
}

absl::StatusOr<Lessons> PrepareLessons(const Problem& problem, Deadline deadline, Random random,
                                       const Job& job) {
  if (UsesCommittee(problem)) return TaughtLessons(problem, deadline, random, job);
  return RealLessons(problem, random);
}

}  // namespace nsnt
