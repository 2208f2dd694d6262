// Shorthands for the tests of the table readers.
#ifndef NSNT_TESTS_CORE_READ_READING_H_
#define NSNT_TESTS_CORE_READ_READING_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "core/read/reader.h"

namespace nsnt {

// Options are messages in text format.
struct Flags {
  std::string read;
  std::string train;  // The target is "y" unless this names one.
  std::string rows;
  TableLimits limits;
  size_t piece_bytes = std::string::npos;
};

void ParseText(const std::string& text, google::protobuf::Message& message);

v1::Table TableOf(const std::string& text_format);
v1::Table CsvTable(const std::string& csv);
v1::Table JsonRows(const std::string& json_array);

absl::StatusOr<TrainingTable> ReadTraining(const v1::Table& table, const Flags& flags = {});
absl::StatusOr<TrainingTable> ReadTraining(const std::string& csv, const Flags& flags = {});

// The batches of all pieces, joined.
absl::StatusOr<Batch> ReadBatch(const Schema& schema, const v1::Table& table,
                                const Flags& flags = {});
absl::StatusOr<Batch> ReadBatch(const Schema& schema, const std::string& csv,
                                const Flags& flags = {});

// Exact texts of what was read, to compare: a line for each column, with "_" for a missing value.
std::string Dump(const Table& table);
std::string Dump(const Dataset& data);

// `header`, then `row(i)` for each i below `rows`, a line each.
std::string Lines(const std::string& header, int rows, const std::function<std::string(int)>& row);

// Checks the code of `status`, and that its message has each of `parts`.
void ExpectError(const absl::Status& status, const std::vector<std::string>& parts,
                 absl::StatusCode code = absl::StatusCode::kInvalidArgument);

}  // namespace nsnt

#endif  // NSNT_TESTS_CORE_READ_READING_H_
