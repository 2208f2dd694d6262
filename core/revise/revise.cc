#include "core/revise/revise.h"

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/assess/card_statistics.h"
#include "core/assess/cutoff.h"
#include "core/assess/drift.h"
#include "core/base/advice.h"
#include "core/base/status_macros.h"
#include "core/base/utf8.h"
#include "core/data/text.h"
#include "core/model/check.h"
#include "core/model/policy.h"
#include "core/model/positive_class.h"
#include "core/present/plain_text.h"
#include "core/read/header.h"
#include "core/revise/changes.h"
#include "core/revise/refit.h"
#include "core/revise/stand_in.h"
#include "core/train/classes.h"
#include "core/train/train.h"

namespace nsnt {
namespace {

// These keep a revision well within one reply.
constexpr size_t kMostChanges = 1'000;
constexpr size_t kLongestChange = 1'200;

constexpr std::string_view kOfEarlierVersion = "of an earlier version: ";

absl::Status CheckOutcomesVary(const Dataset& data) {
  const Schema& schema = data.schema;
  const std::set<double> outcomes(data.target.begin(), data.target.end());
  for (int label = 0; label < schema.ClassCount(); ++label) {
    if (outcomes.contains(label)) continue;
    return InvalidArgument("the table has no row of the class ", QuoteText(schema.classes[label]),
                           " to fit to");
  }
  if (outcomes.size() > 1) return absl::OkStatus();
  return InvalidArgument("column ",
                         QuoteText(schema.HasEvent() ? schema.time_to_event.event : schema.target),
                         " has only one value to fit to");
}

// Makes `statistics` those of the same rows, for curves that are `factor` times as great.
void Stretch(double factor, v1::CardStatistics& statistics) {
  for (double& mean : *statistics.mutable_curve_means()) mean *= factor;
  for (v1::RuleStatistics& rule : *statistics.mutable_rules()) {
    for (v1::CurveByPattern& curve : *rule.mutable_curves()) {
      for (double& excess : *curve.mutable_excess()) excess *= factor;
    }
  }
  statistics.set_score_spread(factor * statistics.score_spread());
  statistics.clear_lines();
}

// MeasureAgain, but a row is still compared with the rows that it was compared with before, so that
// its reasons keep their order.
absl::Status MeasureAgainstOldRows(const Dataset& data, const Job& job, Model& model) {
  const std::vector<v1::LeafEvidence> old_rules = model.evidence;
  std::optional<v1::CardStatistics> statistics = model.card_statistics;
  NSNT_RETURN_IF_ERROR(MeasureAgain(data, job, model));
  for (size_t rule = 0; rule < old_rules.size(); ++rule) {
    model.evidence[rule].set_support(old_rules[rule].support());
    model.evidence[rule].set_thin(old_rules[rule].thin());
    model.evidence[rule].set_end_cut(old_rules[rule].end_cut());
  }
  if (statistics) {
    statistics->set_rows(model.card_statistics->rows());
    *statistics->mutable_lines() = model.card_statistics->lines();
  }
  model.card_statistics = std::move(statistics);
  SetScoreBins(data.table, AllRows(data.RowCount()), model);
  return absl::OkStatus();
}

// Changes the predictor of `model`, which is a copy of `parent`. Says how, if it did.
absl::StatusOr<std::vector<std::string>> ChangePredictor(const Model& parent, RevisionPlan& plan,
                                                         const Job& job, Model& model) {
  std::vector<std::string> changes;
  if (plan.refit || plan.recalibrate) NSNT_RETURN_IF_ERROR(CheckOutcomesVary(*plan.data));
  if (plan.refit) {
    if (!plan.card) {
      NSNT_ASSIGN_OR_RETURN(plan.card, SheetOf(parent));
    }
    const auto held = std::ranges::count(plan.card->lines, true, &SheetLine::hold);
    std::vector<double> given_weights = plan.data->weights;
    const double given_unit = plan.data->weight_unit;
    NSNT_RETURN_IF_ERROR(ApplyClassWeights(parent.options, *plan.data).status());
    NSNT_RETURN_IF_ERROR(RefitCard(parent, *plan.data, job, *plan.card));
    plan.data->weights = std::move(given_weights);
    plan.data->weight_unit = given_unit;
    changes.push_back(absl::StrCat("Refitted on ", Count(std::ssize(plan.data->target), "row"),
                                   ", with ", Count(held, "line"), " held"));
  }
  if (plan.card) {
    absl::StatusOr<Predictor> built = BuildCard(*plan.card, parent);
    if (!built.ok()) return InvalidArgument("in the card, ", built.status());
    model.predictor = *std::move(built);
  }
  if (plan.recalibrate) {
    NSNT_ASSIGN_OR_RETURN(Recalibrated found, Recalibrate(model, *plan.data, plan.slope, job));
    model.predictor = std::move(found.predictor);
    if (model.card_statistics) Stretch(found.factor, *model.card_statistics);
    const bool turned = model.schema.IsClassification() && model.decision.positive_class == 0;
    changes.push_back(absl::StrCat("Recalibrated on ", Count(std::ssize(plan.data->target), "row"),
                                   ": ",
                                   plan.slope ? "slope " + FormatNumber(found.factor) + ", " : "",
                                   "level ", Signed(turned ? -found.shift : found.shift)));
  }
  if (plan.card || (plan.recalibrate && !parent.predictor.shape->Curves().weights.empty())) {
    NSNT_ASSIGN_OR_RETURN(const std::vector<std::string> lines, CardChanges(parent, model));
    changes.insert(changes.end(), lines.begin(), lines.end());
    if (lines.empty()) model.predictor = parent.predictor;
  }
  return changes;
}

absl::Status ChangeReasonCodes(const std::map<std::string, std::string>& codes, Model& model) {
  const std::vector<Feature>& features = model.schema.features;
  std::vector<std::string_view> names(features.size());
  std::ranges::transform(features, names.begin(), &Feature::name);
  Header header(std::move(names));
  for (const auto& [name, code] : codes) {
    const absl::StatusOr<size_t> feature = header.Require(name);
    if (!feature.ok()) {
      return InvalidArgument(Option("reason_codes"), " must name a feature: ", feature.status());
    }
    model.reason_codes.resize(features.size());
    model.reason_codes[*feature] = Trim(code);
  }
  if (codes.empty()) return absl::OkStatus();
  model.options.clear_reason_codes();
  for (size_t feature = 0; feature < features.size(); ++feature) {
    if (model.reason_codes[feature].empty()) continue;
    (*model.options.mutable_reason_codes())[features[feature].name] = model.reason_codes[feature];
  }
  if (model.options.reason_codes().empty()) model.reason_codes.clear();
  return absl::OkStatus();
}

absl::Status ChangeSettings(const RevisionPlan& plan, Model& model) {
  if (!plan.positive_class.empty()) {
    NSNT_ASSIGN_OR_RETURN(model, WithPositiveClass(std::move(model), plan.positive_class));
  }
  if (plan.threshold) {
    NSNT_ASSIGN_OR_RETURN(model, WithThreshold(model, *plan.threshold));
  }
  NSNT_RETURN_IF_ERROR(ChangeReasonCodes(plan.reason_codes, model));
  return ApplyPolicy(plan.policy, model);
}

// Leaves only what describes the training table.
void DropFiguresOfFit(v1::TrainingReport& report) {
  report.clear_scores();
  report.clear_comparisons();
  report.clear_teacher_agreement();
  report.clear_importance();
  report.clear_score_bands();
  report.clear_score_bins();
  report.clear_roc();
  report.clear_event_figures();
  report.clear_warnings();
}

// A warning of training, such as of a leak, may still apply.
void RecallWarnings(const v1::TrainingReport& earlier, v1::TrainingReport& report) {
  const std::string prefix(kOfEarlierVersion);
  std::set<std::string> given(report.warnings().begin(), report.warnings().end());
  for (const std::string& warning : earlier.warnings()) {
    const std::string bare = warning.substr(warning.starts_with(prefix) ? prefix.size() : 0);
    if (given.insert(bare).second) report.add_warnings(prefix + bare);
  }
  for (const v1::Advice& advice : earlier.advice()) {
    const Advice dated(advice.message().starts_with(prefix) ? "" : prefix, advice);
    if (std::ranges::count(report.warnings(), dated.text()) > 0 &&
        std::ranges::count(report.advice(), dated.text(), &v1::Advice::message) == 0) {
      *report.add_advice() = dated.proto();
    }
  }
}

// A warning that a gap earns the best points counts rows at a threshold, and says which end of the
// scale is best.
void DateGapWarnings(v1::TrainingReport& report) {
  for (std::string& warning : *report.mutable_warnings()) {
    if (warning.starts_with("a gap in ")) warning.insert(0, kOfEarlierVersion);
  }
}

void RecordChanges(const std::vector<std::string>& changes, v1::Revision& revision) {
  for (const std::string& change : changes) {
    if (static_cast<size_t>(revision.changes_size()) == kMostChanges) {
      revision.add_changes(absl::StrCat("and ", changes.size() - kMostChanges, " more"));
      return;
    }
    const std::string kept(FirstBytes(change, kLongestChange));
    revision.add_changes(kept.size() < change.size() ? kept + "..." : kept);
  }
}

}  // namespace

absl::StatusOr<Revised> Revise(const Model& parent, RevisionPlan plan, v1::Revision revision,
                               const Job& job) {
  if (plan.data && !parent.schema.treatment.empty()) {
    return absl::FailedPreconditionError("a causal tree cannot be revised on a table");
  }
  Revised revised{.model = parent};
  Model& model = revised.model;
  NSNT_ASSIGN_OR_RETURN(std::vector<std::string> changes,
                        ChangePredictor(parent, plan, job, model));
  const bool moved = !changes.empty();
  // Rounding to whole points can leave a curve with nothing, and so change a card's form.
  const bool keeps_reference =
      plan.recalibrate && !plan.card &&
      model.predictor.shape->Curves().items.size() == parent.predictor.shape->Curves().items.size();
  if (plan.data && !keeps_reference) {
    model.card_statistics = MeasureCard(model.predictor, *plan.data, AllRows(plan.data->RowCount()),
                                        v1::SAMPLE_TRAINING);
  } else if (moved && !plan.data) {
    DropFiguresOfFit(model.report);
    NSNT_RETURN_IF_ERROR(EstimateCardFigures(parent, model));
    revised.notices.emplace_back(
        "the card was edited without a table, so it has no scores and its lines have no evidence, "
        "and its averages are estimated from the spread of each column in training (revise it with "
        "a table of evidence to measure them)");
  }
  NSNT_RETURN_IF_ERROR(ChangeSettings(plan, model));
  for (std::string& change : SettingChanges(parent, model)) changes.push_back(std::move(change));
  if (plan.data) {
    const std::string rows = Count(std::ssize(plan.data->target), "row");
    plan.data->schema.time_to_event.at = model.policy.at();
    NSNT_RETURN_IF_ERROR(keeps_reference ? MeasureAgainstOldRows(*plan.data, job, model)
                                         : MeasureAgain(*std::move(plan.data), job, model));
    changes.push_back("Scores and evidence measured on " + rows);
    revised.notices.push_back("the scores and evidence are now of the revision's " + rows +
                              ", which count as training rows (run evaluate on new ones)");
  }
  model.intervals = moved ? OutcomeIntervals() : parent.intervals;
  if (moved && !parent.intervals.multiples.empty()) {
    revised.notices.emplace_back("the intervals no longer hold, and were dropped");
  }
  if (moved || plan.data) {
    revised.warnings.assign(model.report.warnings().begin(), model.report.warnings().end());
    RecallWarnings(parent.report, model.report);
  } else if (model.decision.threshold != parent.decision.threshold ||
             model.predictor.scale != parent.predictor.scale) {
    DateGapWarnings(model.report);
  }
  for (const std::string& notice : revised.notices) {
    const auto& told = model.report.notices();
    if (std::find(told.begin(), told.end(), notice) == told.end()) model.report.add_notices(notice);
  }
  if (parent.report.has_scores() && !model.report.has_scores() && !moved) {
    revised.notices.emplace_back(
        "the scores were of the card before its rounding, and were dropped");
  }
  RecordChanges(changes, revision);
  model.revisions.push_back(std::move(revision));
  NSNT_RETURN_IF_ERROR(CheckModel(model));
  return revised;
}

}  // namespace nsnt
