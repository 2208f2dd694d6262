// Times training and prediction in this process, and prints the figures as JSON.
//   speed_local train TABLE ROWS THREADS OPTIONS MODEL    OPTIONS is TrainOptions as text
//   speed_local predict MODEL TABLE ROWS SECONDS PREDICTIONS
#include <google/protobuf/text_format.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "core/model/model_file.h"
#include "core/model/predict.h"
#include "core/network/reference.h"
#include "core/network/serving_form.h"
#include "core/train/train.h"
#include "tests/bench/speed/table_file.h"

namespace nsnt {
namespace {

void Require(const absl::Status& status) {
  if (status.ok()) return;
  std::cerr << status << '\n';
  std::exit(1);
}

template <typename Value>
Value OrExit(absl::StatusOr<Value> result) {
  Require(result.status());
  return *std::move(result);
}

// getrusage would count the process that started this one.
double PeakBytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") continue;
  double kibibytes = 0;
  status >> kibibytes;
  return 1024 * kibibytes;
}

// The table arrives in pieces, as it does at the server. Reading the file is not timed.
void TimeTraining(const std::string& table_path, int rows, int threads,
                  const std::string& options_text, const std::string& model_path) {
  constexpr int kPieceRows = 10'000;
  v1::TrainOptions options;
  if (!google::protobuf::TextFormat::ParseFromString(options_text, &options)) std::exit(1);
  TrainingReader reader(options, {}, TableLimits());
  std::ifstream file(table_path, std::ios::binary);
  double seconds = 0;
  for (int first = 0; first < rows; first += kPieceRows) {
    const v1::Table piece = ReadColumns(file, std::min(kPieceRows, rows - first), true);
    const Stopwatch watch;
    Require(reader.Add(piece));
    seconds += watch.Seconds();
  }
  const Stopwatch watch;
  const Job job{.threads = threads};
  const auto model = OrExit(Train(OrExit(reader.Finish(job)), options, TrainSettings(), job));
  seconds += watch.Seconds();
  std::printf("{\"seconds\": %g, \"peak_bytes\": %.0f, \"leaves\": %d}\n", seconds, PeakBytes(),
              model->predictor.tree.LeafCount());
  std::ofstream(model_path, std::ios::binary) << EncodeModel(*model).bytes;
}

// The vector instructions that the network's arithmetic needs for each row.
size_t OperationsPerRow(const NetworkSpec& spec) {
  constexpr size_t kPerPiece = 3;
  constexpr size_t kPerTanh = 13;
  const ServingForm form(spec);
  size_t operations = kPerPiece * form.pieces.size();
  for (const ServingForm::Group& group : form.groups) {
    operations += group.units * (group.source_count + (group.tanh ? kPerTanh : 0));
  }
  return operations;
}

// One row at a time, in doubles.
double PlainScore(const Predictor& predictor, Table::RowView row) {
  if (predictor.network) return ReferenceScores(predictor.network->Spec(), row)[0];
  return predictor.tree.leaves[predictor.tree.FindLeaf(row)].scores[0].Evaluate(row);
}

void TimePrediction(const std::string& model_path, const std::string& table_path, int rows,
                    double seconds, const std::string& predictions_path) {
  std::ostringstream bytes;
  bytes << std::ifstream(model_path, std::ios::binary).rdbuf();
  const auto model = OrExit(DecodeModel(bytes.str())).model;
  const Predictor& predictor = model->predictor;
  std::ifstream file(table_path, std::ios::binary);
  const Batch batch = OrExit(
      BatchReader(model->schema, {}, {}, TableLimits()).Read(ReadColumns(file, rows, false), true));

  std::vector<double> times;
  PredictedBatch answer;
  for (const Stopwatch whole; times.empty() || whole.Seconds() < seconds;) {
    const Stopwatch watch;
    answer = Predict(*model, batch, /*with_rule_ids=*/false);
    times.push_back(watch.Seconds());
  }
  std::ranges::sort(times);

  const auto& numbers = answer.predictions.prediction().numbers();
  const Stopwatch reference;
  double difference = 0;
  for (int row = 0; row < rows; ++row) {
    difference =
        std::max(difference, std::abs(numbers[row] - PlainScore(predictor, batch.table.Row(row))));
  }
  const double reference_seconds = reference.Seconds();
  std::printf(
      "{\"seconds\": %g, \"reference_seconds\": %g, \"difference\": %g, \"operations\": %zu, "
      "\"leaves\": %d}\n",
      times[times.size() / 2], reference_seconds, difference,
      predictor.network ? OperationsPerRow(predictor.network->Spec()) : 0,
      predictor.tree.LeafCount());
  std::ofstream(predictions_path, std::ios::binary)
      .write(reinterpret_cast<const char*>(numbers.data()),
             static_cast<std::streamsize>(numbers.size() * sizeof(double)));
}

}  // namespace
}  // namespace nsnt

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 6 && words[0] == "train") {
    nsnt::TimeTraining(words[1], std::stoi(words[2]), std::stoi(words[3]), words[4], words[5]);
  } else if (words.size() == 6 && words[0] == "predict") {
    nsnt::TimePrediction(words[1], words[2], std::stoi(words[3]), std::stod(words[4]), words[5]);
  } else {
    std::cerr << "this is part of python -m tests.bench.speed\n";
    return 2;
  }
}
