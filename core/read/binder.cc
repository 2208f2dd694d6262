#include "core/read/binder.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/decimal.h"
#include "core/base/status_macros.h"
#include "core/read/apostrophe.h"
#include "core/read/scan.h"
#include "core/read/unusual.h"

namespace nsnt {
namespace {

constexpr double kLeastInexactInteger = 0x1p53;
constexpr size_t kLackedColumn = SIZE_MAX;

// How far a stream looks ahead for a cell that shows its notation.
constexpr size_t kLookAheadRows = 10'000;
// About what a warning or an error takes, here and as a message.
constexpr size_t kNoteBytes = 640;

std::string AsText(const Cell& cell) {
  return IsMissing(cell.number) ? std::string(cell.text) : NumberLabel(cell.number);
}

// Whether the model seems to have been trained on 12 where this table has 12%.
bool ExpectsPercentagePoints(const Feature& feature, double share) {
  return feature.typical > 1 && share < feature.typical / 10 && share * 100 >= feature.min &&
         share * 100 <= feature.max && share != 0;
}

}  // namespace

Binder::Binder(std::span<const Feature> features, BindOptions options, const ReadSettings& settings,
               const TableLimits& limits)
    : features_(features),
      options_(std::move(options)),
      settings_(settings),
      limits_(limits),
      notation_(settings.notation),
      own_labels_(options_.labels ? std::nullopt : std::optional(IndexLabels(features))),
      labels_(own_labels_ ? *own_labels_ : *options_.labels) {}

absl::Status Binder::Bind(Header& header, const Origin& origin) {
  origin_ = origin;
  // Rows outside a file have no notation in common, and must not depend on their batch mates.
  if (!origin.IsCsv() && !notation_.decimal) notation_.decimal = kDecimalPoint;
  // A caller keeps its columns in one order, so most calls need no search.
  thread_local std::vector<size_t> last_columns;
  columns_.resize(header.size());
  std::iota(columns_.begin(), columns_.end(), 0);
  twins_.clear();
  if (HasOnly(header, last_columns)) {
    columns_ = last_columns;
  } else if (!HasOnly(header, columns_)) {
    NSNT_RETURN_IF_ERROR(FindColumns(header));
    std::vector<size_t> sorted = columns_;
    std::ranges::sort(sorted);
    if (std::ranges::equal(sorted, AllRows(header.size()))) last_columns = columns_;
  }
  return FindMissingCodes(header);
}

bool Binder::HasOnly(const Header& header, std::span<const size_t> columns) const {
  const size_t features = features_.size();
  bool same = columns.size() == header.size() && columns.size() == features + options_.keep.size();
  for (size_t i = 0; same && i < features; ++i) same = header[columns[i]] == features_[i].name;
  for (size_t i = features; same && i < columns.size(); ++i) {
    const auto is_named = [&](size_t column) {
      return header[column] == options_.keep[i - features];
    };
    same = is_named(columns[i]) && !header[columns[i]].empty() &&
           std::ranges::count_if(columns, is_named) == 1;
  }
  return same;
}

void Binder::Reuse(Table spare) {
  for (std::vector<double>& column : spare.columns) column.clear();
  bound_.table = std::move(spare);
}

absl::Status Binder::FindMissingCodes(Header& header) {
  const auto has_codes = [](const Feature& feature) { return !feature.missing_codes.empty(); };
  if (settings_.missing_in.empty() && std::ranges::none_of(features_, has_codes)) {
    return absl::OkStatus();
  }
  NSNT_ASSIGN_OR_RETURN(std::vector<MissingValues> by_column, settings_.MissingByColumn(header));
  missing_.clear();
  for (size_t feature = 0; feature < features_.size(); ++feature) {
    MissingValues& missing = missing_.emplace_back();
    if (columns_[feature] != kLackedColumn) missing = std::move(by_column[columns_[feature]]);
    for (const std::string& code : features_[feature].missing_codes) {
      missing.Add(code);
      if (features_[feature].type != FeatureType::kDate) continue;
      // A date may also arrive as a number of days.
      const double days = ReadDate(code).In(std::nullopt);
      if (!IsMissing(days)) missing.Add(FormatNumber(days));
    }
  }
  return absl::OkStatus();
}

absl::Status Binder::FindColumns(Header& header) {
  if (!origin_.IsCsv()) NSNT_RETURN_IF_ERROR(header.CheckDistinct());
  columns_.clear();
  columns_.reserve(features_.size() + options_.keep.size());
  std::vector<bool> taken(header.size());
  for (const Feature& feature : features_) {
    if (std::ranges::count(options_.may_lack, feature.name) > 0 && !header.Find(feature.name)) {
      columns_.push_back(kLackedColumn);
      continue;
    }
    NSNT_ASSIGN_OR_RETURN(const size_t column, header.Require(feature.name));
    if (taken[column]) {
      return absl::InvalidArgumentError("column " + QuoteText(header[column]) +
                                        " cannot stand for both of the model's columns so named");
    }
    taken[column] = true;
    columns_.push_back(column);
  }
  for (const std::string& name : options_.keep) {
    NSNT_ASSIGN_OR_RETURN(const size_t column, header.Require(name));
    taken[column] = true;
    columns_.push_back(column);
  }
  twins_ = header.Twins();
  std::erase_if(twins_, [&](const Twin& twin) { return !taken[twin.first]; });
  return absl::OkStatus();
}

// After a refusal nothing more is held, and Verdict reports it.
bool Binder::MayHold(size_t bytes) {
  if (out_of_room_.ok() && limits_.memory) out_of_room_ = limits_.memory->Grow(bytes);
  return out_of_room_.ok();
}

absl::Status Binder::Grow(size_t rows) {
  NSNT_RETURN_IF_ERROR(
      limits_.CheckSize(rows_ + rows, std::max(features_.size(), options_.keep.size())));
  if (!MayHold(rows * features_.size() * sizeof(double))) return out_of_room_;
  rows_ += rows;
  bound_.table.columns.resize(features_.size());
  bound_.kept.resize(options_.keep.size());
  return absl::OkStatus();
}

void Binder::KeepCell(size_t kept, const Cell& cell) {
  kept_bytes_ += std::ssize(cell.text);
  if (kept_bytes_ > limits_.max_kept_bytes && out_of_room_.ok()) {
    out_of_room_ = absl::ResourceExhaustedError(absl::StrCat(
        "the kept cells of one message are over ", limits_.max_kept_bytes,
        " bytes; keep fewer columns, or send fewer rows at once (the server's --max-message-bytes "
        "and --max-memory)"));
  }
  if (!MayHold(sizeof(std::string) + cell.text.size())) return;
  const bool is_id = options_.last_kept_is_id && kept + 1 == options_.keep.size();
  if (is_id && origin_.IsCsv()) {
    bound_.kept[kept].emplace_back(WithoutApostrophe(cell.text));
    return;
  }
  if (!is_id || cell.number != std::trunc(cell.number)) {
    bound_.kept[kept].push_back(AsText(cell));
    return;
  }
  const bool exact = std::abs(cell.number) < kLeastInexactInteger;
  has_rounded_id_ = has_rounded_id_ || !exact;
  bound_.kept[kept].push_back(exact ? std::to_string(static_cast<int64_t>(cell.number)) : "");
}

void Binder::Keep(std::span<const Cell> cells) {
  for (size_t i = 0; i < bound_.kept.size(); ++i) {
    const size_t column = cells.empty() ? 0 : columns_[features_.size() + i];
    KeepCell(i, column < cells.size() ? cells[column] : Cell());
  }
}

absl::Status Binder::AddRow(std::span<const Cell> cells, int64_t place) {
  if (first_place_ == 0) first_place_ = place;
  for (const Twin& twin : twins_) {
    if (TwinsAgree(twin, cells)) continue;
    return AddBadRow(
        cells, place,
        Advice(twin.Describe(), ", which differ on ", origin_.Name(place), " (rename one)"));
  }
  NSNT_RETURN_IF_ERROR(Grow(1));
  if (options_.record_places) bound_.places.push_back(place);
  for (size_t feature = 0; feature < features_.size(); ++feature) {
    const size_t column = columns_[feature];
    const double value =
        column == kLackedColumn ? kMissing : Read(cells[column], {rows_ - 1, feature, place});
    bound_.table.columns[feature].push_back(value);
  }
  Keep(cells);
  StopWaiting(kLookAheadRows);
  return Verdict();
}

absl::Status Binder::AddColumns(std::span<const PackedColumn> columns, size_t rows,
                                int64_t first_place) {
  NSNT_RETURN_IF_ERROR(Grow(rows));
  for (size_t row = 0; row < rows && options_.record_places; ++row) {
    bound_.places.push_back(first_place + static_cast<int64_t>(row));
  }
  for (size_t feature = 0; feature < features_.size(); ++feature) {
    std::vector<double>& cells = bound_.table.columns[feature];
    if (columns_[feature] == kLackedColumn) {
      cells.resize(rows_, kMissing);
      continue;
    }
    const PackedColumn& input = columns[columns_[feature]];
    const double largest = LargestAllowed(feature);
    if (input.texts.empty() && !features_[feature].IsCategorical() &&
        !MissingOf(feature).HasNumbers() &&
        CountOddCells(input.numbers, -largest, largest).outside == 0) {
      cells.insert(cells.end(), input.numbers.begin(), input.numbers.end());
      continue;
    }
    if (!input.codes.empty()) {
      ReadCodes(input, feature, first_place);
      continue;
    }
    cells.reserve(rows_);
    for (size_t row = 0; row < rows; ++row) {
      cells.push_back(
          Read(input[row], {cells.size(), feature, first_place + static_cast<int64_t>(row)}));
    }
  }
  for (size_t i = 0; i < bound_.kept.size(); ++i) {
    const PackedColumn& input = columns[columns_[features_.size() + i]];
    for (size_t row = 0; row < rows; ++row) KeepCell(i, input[row]);
  }
  return Verdict();
}

// Reads each text of the dictionary once, unless it draws a note, which every row must get.
void Binder::ReadCodes(const PackedColumn& input, size_t feature, int64_t first_place) {
  constexpr double kUnread = HUGE_VAL;  // No cell is read as this.
  std::vector<double> values(input.texts.size(), kUnread);
  std::vector<double>& cells = bound_.table.columns[feature];
  const size_t first = cells.size();
  cells.resize(rows_);
  for (size_t row = 0; row < input.codes.size(); ++row) {
    double& value = values[input.codes[row]];
    cells[first + row] = value;
    if (value != kUnread) continue;
    const size_t notes = bound_.warnings.size() + failures_;
    cells[first + row] =
        Read(input[row], {first + row, feature, first_place + static_cast<int64_t>(row)});
    if (bound_.warnings.size() + failures_ == notes) value = cells[first + row];
  }
}

absl::Status Binder::AddBadRow(std::span<const Cell> cells, int64_t /*place*/,
                               const Advice& message) {
  if (!MayHold(kNoteBytes)) return out_of_room_;
  NSNT_RETURN_IF_ERROR(Grow(1));
  if (options_.record_places) bound_.places.push_back(0);
  for (std::vector<double>& column : bound_.table.columns) column.push_back(kMissing);
  failed_.resize(rows_);
  failed_.back() = true;
  Keep(cells);
  bound_.errors.push_back({.row = rows_ - 1, .message = message});
  StopWaiting(kLookAheadRows);
  return Verdict();
}

double Binder::Read(const Cell& cell, const Spot& spot) {
  const bool categorical = features_[spot.feature].IsCategorical();
  if (cell.nested) return Fail(spot, "a cell cannot be a list or an object");
  if (IsMissing(cell.number)) {
    const std::string_view text = Trim(cell.text);
    if (text.empty()) return kMissing;
    return categorical ? ReadLabel(cell.text, spot) : InRange(ReadQuantity(text, spot), spot);
  }
  if (std::isinf(cell.number)) return Fail(spot, "an infinity is not a finite number");
  if (MissingOf(spot.feature).Has(cell.number)) return kMissing;
  if (!categorical) return InRange(cell.number, spot);
  if (std::abs(cell.number) >= kLeastInexactInteger) {
    return Fail(spot, "a label of 2^53 or more must be sent as text, as a double rounds it");
  }
  return ReadLabel(NumberLabel(cell.number), spot);
}

double Binder::LargestAllowed(size_t feature) const {
  return options_.allow_out_of_range ? DBL_MAX : LargestInRange(features_[feature]);
}

double Binder::InRange(double value, const Spot& spot) {
  if (!(std::abs(value) > LargestAllowed(spot.feature)) || features_[spot.feature].IsSpecial(value))
    return value;
  return Fail(spot, WhyOutOfRange(features_[spot.feature], value));
}

double Binder::ReadLabel(std::string_view text, const Spot& spot) {
  // A label that the model knows, such as NA, is never missing.
  if (const std::optional<int> code = labels_[spot.feature].FindExact(text)) return *code;
  const std::string_view cell = Trim(text);
  text = origin_.IsCsv() ? Trim(WithoutApostrophe(cell)) : cell;
  if (const std::optional<int> code = labels_[spot.feature].Find(text)) return *code;
  if (MissingOf(spot.feature).Has(cell)) return kMissing;
  const std::string message = QuoteText(text) + " was not seen in training";
  if (options_.strict || options_.strict_inputs) return Fail(spot, message);
  if (!MayHold(kNoteBytes + text.size())) return kMissing;
  bound_.warnings.push_back(NoteAt(spot, message));
  bound_.unseen.push_back({static_cast<int64_t>(spot.row), spot.feature, std::string(text)});
  return kUnseenCategory;
}

double Binder::ReadQuantity(std::string_view text, const Spot& spot) {
  if (MissingOf(spot.feature).Has(text)) return kMissing;
  const Feature& feature = features_[spot.feature];
  const bool date = feature.type == FeatureType::kDate;
  if (!date) {
    const double plain = ParsePlainNumber(text);
    if (!IsMissing(plain) &&
        (notation_.decimal == kDecimalPoint || text.find('.') == std::string_view::npos)) {
      return plain;
    }
  }
  const Readings readings = date ? ReadDate(text, notation_.century_start) : ReadNumber(text);
  if (!readings.Any() && IsGapMark(text)) return kMissing;
  if (!readings.Any() && !date && TakesBooleans(feature)) {
    if (const std::optional<bool> truth = ParseBoolean(text)) return *truth ? 1 : 0;
  }
  if (!notation_.For(feature.type) && origin_.IsCsv()) {
    if (readings.Proof()) {
      Settle(feature.type, readings.Proof());
      // One mistyped cell would otherwise turn every 1,234 of the file into 1.234 unnoticed.
      if (!date && readings.Proof() == kDecimalComma && origin_.ImpliesDecimalPoint()) {
        bound_.warnings.push_back(NoteAt(
            spot,
            {QuoteText(text), " makes the comma the decimal mark of the whole file (pass ",
             Option("read.decimal", "."), " or ", Option("read.decimal", ","), " to choose)"}));
      }
    } else if (!date && origin_.ImpliesDecimalPoint() && CouldBeGrouped(text)) {
      Settle(feature.type, kDecimalPoint);
    } else if (readings.Ambiguous()) {
      waiting_[date].push_back({spot, std::string(text), readings});
      return kMissing;
    }
  }
  return Choose(text, readings, spot);
}

double Binder::Choose(std::string_view text, const Readings& readings, const Spot& spot) {
  const Feature& feature = features_[spot.feature];
  const std::optional<Way> way = notation_.For(feature.type);
  const double value = readings.In(way ? way : readings.Proof());
  if (IsMissing(value)) {
    const Advice why = WhyUnreadable(text, feature.type, readings);
    if (readings.Any()) return Fail(spot, why);
    return Fail(spot, {why, " (", IfNoValue(origin_.IsCsv() && spot.place == first_place_), ")"});
  }
  if (feature.type == FeatureType::kDate) {
    const std::optional<Advice> doubt = CenturyInDoubt(text, value, notation_);
    return doubt ? Fail(spot, *doubt) : value;
  }
  const std::string_view unit = UnitSign(text);
  if (unit == "%" && !options_.allow_out_of_range && ExpectsPercentagePoints(feature, value)) {
    return Fail(spot,
                {QuoteText(text), " is ", FormatNumber(value), ", but training values were around ",
                 FormatNumber(feature.typical), " (remove the % sign, or pass ",
                 Option("row_options.allow_out_of_range", true), " if that is meant)"});
  }
  if (unit.empty() || !origin_.IsCsv()) return value;
  units_.resize(features_.size());
  std::string_view& first = units_[spot.feature];
  if (first.empty()) first = unit;
  if (unit != first) return Fail(spot, WhyUnitsClash(text, first));
  return value;
}

// Without a way, the waiting cells fail.
void Binder::Settle(FeatureType type, std::optional<Way> way) {
  notation_.For(type) = way;
  for (const Waiting& cell : std::exchange(waiting_[type == FeatureType::kDate], {})) {
    bound_.table.columns[cell.spot.feature][cell.spot.row] =
        InRange(Choose(cell.text, cell.readings, cell.spot), cell.spot);
  }
}

void Binder::StopWaiting(size_t patience) {
  const auto overdue = [&](const std::vector<Waiting>& cells) {
    return !cells.empty() && rows_ - cells.front().spot.row > patience;
  };
  if (overdue(waiting_[0])) {
    Settle(FeatureType::kNumeric,
           origin_.ImpliesDecimalPoint() ? std::optional(kDecimalPoint) : std::nullopt);
  }
  if (overdue(waiting_[1])) Settle(FeatureType::kDate, std::nullopt);
}

BindNote Binder::NoteAt(const Spot& spot, const Advice& message) const {
  const std::string& column = features_[spot.feature].name;
  return {spot.row, column, {origin_.Name(spot.place, column), ": ", message}};
}

double Binder::Fail(const Spot& spot, const Advice& message) {
  ++failures_;
  if (failed_.size() <= spot.row) failed_.resize(spot.row + 1);
  const bool wanted =
      options_.skip_bad_rows || bound_.errors.empty() || spot.row < bound_.errors.back().row;
  if (wanted && !failed_[spot.row] && MayHold(kNoteBytes))
    bound_.errors.push_back(NoteAt(spot, message));
  failed_[spot.row] = true;
  return kMissing;
}

absl::Status Binder::Verdict() const {
  NSNT_RETURN_IF_ERROR(out_of_room_);
  if (has_rounded_id_) {
    return InvalidArgument("column ", QuoteText(options_.keep.back()),
                           " has an id that is too long for a number to hold; send ids as text");
  }
  if (options_.skip_bad_rows || bound_.errors.empty()) return absl::OkStatus();
  return InvalidArgument(std::ranges::min(bound_.errors, {}, &BindNote::row).message);
}

void Binder::FailUnusual() {
  if (rows_ == 0 || !KnowsTrainingRows(features_)) return;
  for (size_t feature = 0; feature < features_.size(); ++feature) {
    for (size_t row = 0; row < rows_; ++row) {
      const double cell = bound_.table.columns[feature][row];
      if (!IsUnusual(features_[feature], cell)) continue;
      Fail({row, feature, bound_.places[row]}, "the value " + WhyUnusual(features_[feature], cell));
      if (!options_.skip_bad_rows) break;
    }
  }
}

absl::StatusOr<BoundRows> Binder::Take(bool last) {
  if (last) StopWaiting(0);
  const bool settled = waiting_[0].empty() && waiting_[1].empty();
  if (settled && options_.strict_inputs) FailUnusual();
  NSNT_RETURN_IF_ERROR(Verdict());
  BoundRows rows;
  if (settled) {
    std::swap(rows, bound_);
    std::erase_if(rows.warnings, [&](const BindNote& note) {
      return note.row < failed_.size() && failed_[note.row];
    });
    rows_ = 0;
    kept_bytes_ = 0;
    failed_.clear();
  }
  rows.table.columns.resize(features_.size());
  rows.kept.resize(options_.keep.size());
  std::ranges::sort(rows.warnings, {},
                    [](const BindNote& note) { return std::tie(note.row, note.column); });
  std::ranges::sort(rows.errors, {}, &BindNote::row);
  std::ranges::sort(rows.unseen, {}, &UnseenLabel::row);
  for (const BindNote& error : rows.errors) {
    for (std::vector<double>& column : rows.table.columns) column[error.row] = kMissing;
  }
  return rows;
}

}  // namespace nsnt
