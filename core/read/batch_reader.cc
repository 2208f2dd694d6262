// BatchReader of reader.h.
#include <algorithm>
#include <optional>
#include <utility>

#include "core/base/status_macros.h"
#include "core/data/hazard.h"
#include "core/read/binder.h"
#include "core/read/feed.h"
#include "core/read/rates.h"
#include "core/read/reader.h"

namespace nsnt {
namespace {

std::vector<v1::RowNote> ToProto(std::vector<BindNote>& notes, int64_t first_row) {
  std::vector<v1::RowNote> messages(notes.size());
  for (size_t i = 0; i < notes.size(); ++i) {
    messages[i].set_row(first_row + static_cast<int64_t>(notes[i].row));
    messages[i].set_column(std::move(notes[i].column));
    messages[i].set_message(notes[i].message.text());
    *messages[i].mutable_options() = notes[i].message.proto().options();
  }
  return messages;
}

// The columns that are read as text: those to keep, then any id column.
std::vector<std::string> TextColumns(const v1::RowOptions& options) {
  std::vector<std::string> names(options.keep().begin(), options.keep().end());
  if (!options.id_column().empty()) names.push_back(options.id_column());
  return names;
}

RowPolicy PolicyOf(const Schema& schema, const v1::RowOptions& options) {
  const auto had_gaps = [](const Feature& feature) { return feature.missing_rows > 0; };
  return {.answers = true,
          .answers_blank_rows =
              schema.exposure.empty() && std::ranges::all_of(schema.features, had_gaps),
          .answers_every_line = options.skip_bad_rows()};
}

// The features, then the exposure or the row's own time; or nothing where there is neither.
std::vector<Feature> ColumnsWithExposure(const Schema& schema, const v1::RowOptions& options) {
  constexpr double kAny = 1e300;  // Only FailBadExposures judges the last.
  if (schema.exposure.empty() && (!schema.HasEvent() || options.has_at())) return {};
  std::vector<Feature> columns = schema.features;
  columns.push_back({.name = schema.HasEvent() ? kTimeInput : schema.exposure,
                     .min = -kAny,
                     .max = kAny,
                     .missing_rows = 1});
  return columns;
}

}  // namespace

struct BatchReader::State {
  State(const Schema& schema, const v1::RowOptions& options, const v1::ReadOptions& read,
        const TableLimits& limits, const LabelIndexes* labels)
      : schema(schema),
        at(options.has_at() ? std::optional(options.at()) : std::nullopt),
        has_ids(!options.id_column().empty()),
        with_exposure(ColumnsWithExposure(schema, options)),
        feed(read, limits, schema.exposure.empty() ? schema.features : with_exposure,
             PolicyOf(schema, options)),
        binder(with_exposure.empty() ? schema.features : with_exposure,
               {.strict = options.strict(),
                .skip_bad_rows = options.skip_bad_rows(),
                .keep = TextColumns(options),
                .strict_inputs = options.strict_inputs(),
                .allow_out_of_range = options.allow_out_of_range(),
                .record_places = options.strict_inputs() || !with_exposure.empty(),
                .last_kept_is_id = has_ids,
                .labels = labels,
                .may_lack = std::vector<std::string>(schema.HasEvent() ? 1 : 0, kTimeInput)},
               feed.settings(), feed.limits()) {}

  // Takes the last column off `bound`, where that is the exposure or the time.
  absl::StatusOr<std::vector<double>> TakeExposures(BoundRows& bound) const {
    if (with_exposure.empty()) return std::vector<double>();
    FailBadExposures(schema, with_exposure.back().name, binder.origin(), bound);
    if (!binder.options().skip_bad_rows && !bound.errors.empty())
      return InvalidArgument(bound.errors.front().message);
    std::vector<double> exposures = std::move(bound.table.columns.back());
    bound.table.columns.pop_back();
    return exposures;
  }

  // Takes the exposures of `batch`, if it has any, for its times.
  void SetTimes(Batch& batch) const {
    batch.times = std::exchange(batch.exposures, {});
    batch.times.resize(batch.table.RowCount(), kMissing);
    for (double& time : batch.times) {
      if (IsMissing(time)) time = at.value_or(schema.time_to_event.at);
      batch.exposures.push_back(schema.time_to_event.HazardBy(time));
    }
  }

  const Schema& schema;
  const std::optional<double> at;
  const bool has_ids;
  const std::vector<Feature>
      with_exposure;  // The columns to read; empty where they are the features.
  TableFeed feed;
  Binder binder;
  int64_t rows = 0;
};

BatchReader::BatchReader(const Schema& schema, const v1::RowOptions& options,
                         const v1::ReadOptions& read, const TableLimits& limits,
                         const LabelIndexes* labels)
    : state_(std::make_unique<State>(schema, options, read, limits, labels)) {}

BatchReader::~BatchReader() = default;

void BatchReader::Reuse(Table spare) { state_->binder.Reuse(std::move(spare)); }

absl::StatusOr<Batch> BatchReader::Read(const v1::Table& piece, bool last) {
  if (state_->at) NSNT_RETURN_IF_ERROR(CheckTime(state_->schema, "row_options.at", *state_->at));
  NSNT_RETURN_IF_ERROR(state_->feed.Read(piece, last, state_->binder));
  NSNT_ASSIGN_OR_RETURN(BoundRows rows, state_->binder.Take(last));
  NSNT_ASSIGN_OR_RETURN(std::vector<double> exposures, state_->TakeExposures(rows));
  std::vector<std::string> ids;
  if (state_->has_ids) {
    ids = std::move(rows.kept.back());
    rows.kept.pop_back();
  }
  for (UnseenLabel& label : rows.unseen) label.row += state_->rows;
  Batch batch{.table = std::move(rows.table),
              .first_row = state_->rows,
              .kept = std::vector<v1::Column>(rows.kept.size()),
              .warnings = ToProto(rows.warnings, state_->rows),
              .errors = ToProto(rows.errors, state_->rows),
              .skip_bad_rows = state_->binder.options().skip_bad_rows,
              .exposures = std::move(exposures),
              .ids = std::move(ids),
              .unseen = std::move(rows.unseen)};
  if (state_->schema.HasEvent()) state_->SetTimes(batch);
  if (const auto notice = state_->feed.TakeNotice()) batch.notices.push_back(*notice);
  for (size_t i = 0; i < rows.kept.size(); ++i) {
    batch.kept[i].set_name(state_->binder.options().keep[i]);
    for (std::string& text : rows.kept[i]) batch.kept[i].add_texts(std::move(text));
  }
  state_->rows += static_cast<int64_t>(batch.table.RowCount());
  return batch;
}

}  // namespace nsnt
