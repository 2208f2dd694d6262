#include "core/distill/student.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/status_macros.h"
#include "core/tree/cart.h"

namespace nsnt {
namespace {

constexpr size_t kMostGuideRows = 100'000;
constexpr size_t kCheckRows = 2000;
// Bounds the memory that the answers for many classes take.
constexpr size_t kMostAnswers = 100'000'000;

// Under the paper's connections the curves stay as they start.
SoftRecipe WithShapeOptions(SoftRecipe run, const v1::NetworkOptions& options) {
  run.shape.contrast = WithOptions(run.shape.contrast, options);
  if (options.strict_connections()) {
    run.shape.free_splits = run.shape.linear_term = run.learn_curves = false;
  }
  return run;
}

// The number or its logarithm, or the log-odds of two classes.
double GuideScore(const Objective& objective, std::span<const double> outputs) {
  constexpr double kSmoothing = 0.01;
  if (objective.link == Link::kLog) return std::log(outputs[0] + kSmoothing);
  return outputs.size() == 1 ? outputs[0]
                             : std::log((outputs[1] + kSmoothing) / (outputs[0] + kSmoothing));
}

// Moves `outputs`, of `rows`, toward their real answers.
void BlendInTruth(const Dataset& data, RowSpan rows, double share, ScoreMatrix& outputs) {
  for (size_t i = 0; i < rows.size(); ++i) {
    const double target = data.target[rows[i]];
    for (size_t output = 0; output < outputs.width; ++output) {
      const double truth =
          outputs.width == 1 ? target : static_cast<double>(static_cast<double>(output) == target);
      outputs.Row(i)[output] = std::lerp(outputs.Row(i)[output], truth, share);
    }
  }
}

// Adds the real `rows` to the examples, and returns each one's GuideScore.
std::vector<double> TeachRealRows(const TrainingSet& set, RowSpan rows, const Committee& committee,
                                  const Recipe& recipe, const Job& job, Examples& examples) {
  constexpr size_t kChunkAnswers = 1'000'000;
  const size_t chunk_rows = kChunkAnswers / set.objective.OutputCount();
  // Rows that the committee has not seen know something that it does not.
  const double unseen =
      1 - static_cast<double>(committee.seen_rows) / static_cast<double>(rows.size());
  const double explained =
      set.objective.link == Link::kIdentity ? std::max(0.0, 1 - committee.unseen_loss) : 0;
  const double truth_share = std::max(unseen, recipe.truth_share * explained);
  std::vector<double> scores;
  for (size_t first = 0; first < rows.size(); first += chunk_rows) {
    const RowSpan chunk = rows.subspan(first, std::min(chunk_rows, rows.size() - first));
    ScoreMatrix outputs = committee.Outputs(set.data.table, chunk, job);
    for (size_t i = 0; i < chunk.size(); ++i)
      scores.push_back(GuideScore(set.objective, outputs.Row(i)));
    BlendInTruth(set.data, chunk, truth_share, outputs);
    examples.Append(set.data.table, chunk, Gather(set.data.weights, chunk), outputs);
  }
  return scores;
}

// `table` is that of `sources`, followed by the extra rows.
void TeachExtraRows(const Dataset& sources, const Table& table, const Committee& committee,
                    const Job& job, Examples& examples) {
  RowList rows(table.RowCount() - sources.RowCount());
  std::iota(rows.begin(), rows.end(), sources.RowCount());
  std::vector<double> weights(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) weights[i] = sources.weights[i % sources.RowCount()];
  examples.Append(table, rows, weights, committee.Outputs(table, rows, job));
}

double EffortFor(const Committee* committee, const Recipe& recipe) {
  if (committee == nullptr || committee->unseen_loss <= 0) return 1;
  const double behind = std::max(0.0, committee->curves_loss / committee->unseen_loss - 1);
  return std::clamp(std::sqrt(behind), recipe.least_effort, 1.0);
}

size_t ExtraRowCount(const TrainingSet& set, double effort, const Recipe& recipe) {
  const size_t width = set.data.schema.features.size() + set.objective.OutputCount();
  return std::min({recipe.least_extra_rows + recipe.extra_rows_per_row * set.rows.size(),
                   static_cast<size_t>(effort * recipe.most_extra_rows),
                   std::max(recipe.least_extra_rows, recipe.most_extra_cells / width)});
}

// The rows that extra rows are made from: all of them, or else one for each, which spares
// finding the others' neighbours. Those are shuffled, as the last extra rows are for checking.
RowList SourceRows(size_t rows, size_t extra_rows, Random random) {
  RowList sources = AllRows(rows);
  if (rows <= extra_rows) return sources;
  random.Shuffle(sources);
  sources.resize(extra_rows);
  return sources;
}

// The last extra rows are for checking. Where extra rows outnumber real ones, those count again.
Fold StudentRows(size_t real_rows, size_t all_rows, const Recipe& recipe) {
  Fold fold{.fit = AllRows(all_rows)};
  fold.check.assign(fold.fit.end() - kCheckRows, fold.fit.end());
  fold.fit.resize(all_rows - kCheckRows);
  const size_t copies = std::min(recipe.real_row_copies, (all_rows - real_rows) / real_rows);
  for (size_t i = 0; i < copies * real_rows; ++i) fold.fit.push_back(i % real_rows);
  return fold;
}

}  // namespace

absl::StatusOr<Student> PrepareStudent(const TrainingSet& set, const Committee* committee,
                                       const Recipe& recipe, const v1::NetworkOptions& options,
                                       Random random, const Job& job) {
  SoftRecipe run = recipe.student;
  run.shape.contrast = {
      .split = 1 + (committee ? recipe.contrast_per_roughness * committee->roughness : 0),
      .leaf = 1};
  run = WithShapeOptions(run, options);
  KnownEffects effects{.category_width = recipe.category_width};
  if (committee != nullptr && run.learn_curves) effects.curves = committee->coder.Effects();
  Encoding encoding = SoftEncoding(run, set, effects);
  const Scale output = TargetScale(set.data, set.objective, set.rows);
  const RowList real = EvenSample(set.rows, kMostAnswers / set.objective.OutputCount());
  const RowList guided = EvenSample(AllRows(real.size()), kMostGuideRows);
  Dataset guide = set.data.Select(Gather(real, guided));
  const double effort = EffortFor(committee, recipe);
  const size_t extra_rows = ExtraRowCount(set, effort, recipe);
  const double mean_weight =
      std::reduce(guide.weights.begin(), guide.weights.end()) / static_cast<double>(guided.size());

  Examples examples = committee != nullptr
                          ? Examples(set.objective, encoding.front.scales, output,
                                     real.size() + extra_rows, mean_weight)
                          : Examples(set.data, set.objective, encoding.front.scales, output);
  Fold rows{.fit = real, .check = {set.validation.begin(), set.validation.end()}};
  if (committee != nullptr) {
    job.Report("answering rows by the committee", 0);
    std::vector<double> scores;
    const Dataset sources = guide.Select(SourceRows(guide.RowCount(), extra_rows, random.Fork(0)));
    Table extended = sources.table;
    job.ParallelFor(2, [&](size_t task) {
      if (task == 0) {
        AppendExtraRows(guide.schema, extra_rows, random, job, extended, recipe.reach);
      } else {
        scores = TeachRealRows(set, real, *committee, recipe, job, examples);
      }
    });
    TeachExtraRows(sources, extended, *committee, job, examples);
    NSNT_RETURN_IF_ERROR(job.Check());
    rows = StudentRows(real.size(), examples.RowCount(), recipe);
    if (set.objective.ScoreCount() == 1) {
      guide.schema.classes.clear();
      guide.target = Gather(scores, guided);
    }
  }
  for (int feature = 0; feature < guide.schema.FeatureCount(); ++feature) {
    if (set.trends[feature] != Trend::kFree) std::ranges::fill(guide.table.columns[feature], 0);
  }
  run.epochs = std::clamp(static_cast<int>(effort * recipe.student_row_visits / rows.fit.size()),
                          recipe.least_epochs, run.epochs);
  const int most_leaves =
      std::min(AffordableLeaves(run, set.data.schema, effects),
               static_cast<int>(recipe.leaves_per_root_row * std::sqrt(set.rows.size())));
  return Student{.run = run,
                 .encoding = std::move(encoding),
                 .output = output,
                 .examples = std::move(examples),
                 .rows = std::move(rows),
                 .most_leaves = most_leaves,
                 .effort = effort,
                 .teacher_loss = committee != nullptr ? committee->unseen_loss : 0,
                 .guide = std::move(guide)};
}

absl::StatusOr<Tree> GrowGuideTree(const Student& student, const GrowthLimits& limits,
                                   const Job& job) {
  const Encoding& encoding = student.encoding;
  const auto has_lookups = [&](int feature) {
    return student.guide.schema.features[feature].IsCategorical() &&
           !encoding.features[feature].effects.empty();
  };
  Dataset valued = student.guide;
  for (int feature = 0; feature < valued.schema.FeatureCount(); ++feature) {
    if (!has_lookups(feature)) continue;
    valued.schema.features[feature] = {};
    const std::vector<float>& values = encoding.CategoryValues(feature);
    for (double& cell : valued.table.columns[feature]) {
      if (!IsMissing(cell)) cell = cell >= 0 ? values[static_cast<size_t>(cell)] : 0;
    }
  }
  NSNT_ASSIGN_OR_RETURN(Tree tree, GrowCart(valued, AllRows(valued.RowCount()), limits, job));
  for (Split& split : tree.splits) {
    if (split.kind != Split::Kind::kAxis || !has_lookups(split.feature)) continue;
    split.kind = Split::Kind::kCategory;
    for (const float value : encoding.CategoryValues(split.feature))
      split.right_categories.push_back(value >= split.threshold);
    split.unseen_right = 0 >= std::exchange(split.threshold, 0);
  }
  return tree;
}

}  // namespace nsnt
