// Reads any bytes as a table, for training and then by the schema found. Beyond not crashing, the
// reader must give a valid schema, errors that are UTF-8, and one result wherever a file is cut.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "core/base/status_macros.h"
#include "core/data/schema_proto.h"
#include "core/data/text.h"
#include "core/read/reader.h"

namespace nsnt {
namespace {

constexpr TableLimits kLimits{
    .max_rows = 500, .max_columns = 20, .max_categories = 24, .max_line_bytes = 300};

void Require(bool holds) {
  if (!holds) std::abort();
}

v1::ReadOptions ReadOptionsFrom(uint8_t bits) {
  v1::ReadOptions read;
  read.set_no_header((bits & 1) != 0);
  read.set_exact_labels((bits & 2) != 0);
  if ((bits & 12) == 12) read.set_decimal(",");
  if ((bits & 48) == 48) read.set_encoding("UTF-16LE");
  if ((bits & 192) == 192) read.add_missing_values("-9");
  return read;
}

absl::StatusOr<TrainingTable> Train(const v1::Table& table, const v1::ReadOptions& read,
                                    size_t piece_bytes) {
  v1::TrainOptions options;
  options.set_target(read.no_header() ? "column1" : "y");
  TrainingReader reader(options, read, kLimits);
  if (table.csv().empty()) NSNT_RETURN_IF_ERROR(reader.Add(table));
  for (size_t at = 0; at < table.csv().size(); at += piece_bytes) {
    v1::Table piece;
    piece.set_csv(table.csv().substr(at, piece_bytes));
    NSNT_RETURN_IF_ERROR(reader.Add(piece));
  }
  return reader.Finish();
}

bool SameCells(const std::vector<double>& left, const std::vector<double>& right) {
  return std::ranges::equal(
      left, right, [](double a, double b) { return a == b || (IsMissing(a) && IsMissing(b)); });
}

void Predict(const Schema& schema, const v1::Table& table, const v1::ReadOptions& read) {
  v1::RowOptions options;
  options.set_skip_bad_rows(true);
  options.add_keep(schema.features[0].name);
  const absl::StatusOr<Batch> batch = BatchReader(schema, options, read, kLimits).Read(table, true);
  if (!batch.ok()) return;
  for (const std::vector<double>& column : batch->table.columns) {
    Require(std::ssize(column) == batch->kept[0].texts_size());
  }
}

void Check(const v1::Table& table, const v1::ReadOptions& read, size_t piece_bytes) {
  Predict({.features = {{.name = "a"},
                        {.name = "b", .type = FeatureType::kCategorical, .categories = {"n", "y"}},
                        {.name = "c", .type = FeatureType::kDate}}},
          table, read);
  const absl::StatusOr<TrainingTable> whole = Train(table, read, table.csv().size());
  const absl::StatusOr<TrainingTable> cut = Train(table, read, piece_bytes);
  Require(whole.ok() == cut.ok());
  if (!whole.ok()) return Require(IsUtf8(std::string(whole.status().message())));
  Require(FromProto(ToProto(whole->data.schema)).ok());
  Require(std::ranges::equal(whole->data.table.columns, cut->data.table.columns, SameCells));
  Require(whole->data.target == cut->data.target);
  Require(std::ranges::equal(whole->warnings, cut->warnings, {}, &Advice::text, &Advice::text));
  Predict(whole->data.schema, table, read);
}

}  // namespace
}  // namespace nsnt

// The first byte chooses the options, and the second the size of the pieces. If that is zero, the
// rest is a serialized v1::Table rather than CSV.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size < 2) return 0;
  const std::string bytes(data + 2, data + size);
  nsnt::v1::Table table;
  if (data[1] != 0) {
    table.set_csv(bytes);
  } else if (!table.ParseFromString(bytes) || !table.csv().empty()) {
    return 0;
  }
  nsnt::Check(table, nsnt::ReadOptionsFrom(data[0]), data[1]);
  return 0;
}
