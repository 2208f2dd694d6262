#include "tests/core/read/reading.h"

#include <google/protobuf/text_format.h>
#include <google/protobuf/util/json_util.h>

#include "absl/strings/str_join.h"
#include "core/base/decimal.h"
#include "core/base/status_macros.h"
#include "core/data/schema_proto.h"

namespace nsnt {
namespace {

template <typename Message>
Message Parsed(const std::string& text) {
  Message message;
  ParseText(text, message);
  return message;
}

std::vector<v1::Table> Cut(const v1::Table& table, size_t piece_bytes) {
  if (table.csv().size() <= piece_bytes) return {table};
  std::vector<v1::Table> pieces;
  for (size_t at = 0; at < table.csv().size(); at += piece_bytes) {
    pieces.push_back(CsvTable(table.csv().substr(at, piece_bytes)));
  }
  pieces.emplace_back();
  return pieces;
}

template <typename Item>
void Extend(std::vector<Item>& items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

}  // namespace

void ParseText(const std::string& text, google::protobuf::Message& message) {
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
}

v1::Table TableOf(const std::string& text_format) { return Parsed<v1::Table>(text_format); }

v1::Table CsvTable(const std::string& csv) {
  v1::Table table;
  table.set_csv(csv);
  return table;
}

v1::Table JsonRows(const std::string& json_array) {
  v1::Table table;
  EXPECT_TRUE(
      google::protobuf::util::JsonStringToMessage("{rows:" + json_array + "}", &table).ok());
  return table;
}

absl::StatusOr<TrainingTable> ReadTraining(const v1::Table& table, const Flags& flags) {
  auto options = Parsed<v1::TrainOptions>(flags.train);
  if (options.target().empty()) options.set_target("y");
  TrainingReader reader(options, Parsed<v1::ReadOptions>(flags.read), flags.limits);
  for (const v1::Table& piece : Cut(table, flags.piece_bytes)) {
    NSNT_RETURN_IF_ERROR(reader.Add(piece));
  }
  return reader.Finish();
}

absl::StatusOr<TrainingTable> ReadTraining(const std::string& csv, const Flags& flags) {
  return ReadTraining(CsvTable(csv), flags);
}

absl::StatusOr<Batch> ReadBatch(const Schema& schema, const v1::Table& table, const Flags& flags) {
  BatchReader reader(schema, Parsed<v1::RowOptions>(flags.rows),
                     Parsed<v1::ReadOptions>(flags.read), flags.limits);
  Batch all;
  all.table.columns.resize(schema.features.size());
  const std::vector<v1::Table> pieces = Cut(table, flags.piece_bytes);
  for (const v1::Table& piece : pieces) {
    NSNT_ASSIGN_OR_RETURN(const Batch batch, reader.Read(piece, &piece == &pieces.back()));
    EXPECT_EQ(batch.first_row, all.table.RowCount());
    for (size_t i = 0; i < schema.features.size(); ++i) {
      Extend(all.table.columns[i], batch.table.columns[i]);
    }
    all.kept.resize(batch.kept.size());
    for (size_t i = 0; i < batch.kept.size(); ++i) all.kept[i].MergeFrom(batch.kept[i]);
    Extend(all.warnings, batch.warnings);
    Extend(all.errors, batch.errors);
  }
  return all;
}

absl::StatusOr<Batch> ReadBatch(const Schema& schema, const std::string& csv, const Flags& flags) {
  return ReadBatch(schema, CsvTable(csv), flags);
}

std::string Dump(const Table& table) {
  std::string text;
  for (const std::vector<double>& column : table.columns) {
    text += absl::StrJoin(column, " ", [](std::string* out, double cell) {
      *out += IsMissing(cell) ? "_" : FormatNumber(cell);
    });
    text += '\n';
  }
  return text;
}

std::string Dump(const Dataset& data) {
  return ToProto(data.schema).Utf8DebugString() + Dump(data.table) +
         Dump(Table{{data.target, data.weights}});
}

std::string Lines(const std::string& header, int rows, const std::function<std::string(int)>& row) {
  std::string text = header + "\n";
  for (int i = 0; i < rows; ++i) text += row(i) + "\n";
  return text;
}

void ExpectError(const absl::Status& status, const std::vector<std::string>& parts,
                 absl::StatusCode code) {
  EXPECT_EQ(status.code(), code) << status << ", expected " << parts.front();
  for (const std::string& part : parts) {
    EXPECT_THAT(std::string(status.message()), testing::HasSubstr(part));
  }
}

}  // namespace nsnt
