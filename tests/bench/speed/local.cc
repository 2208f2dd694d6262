// Times a prediction in this process, on rows that are already read, and prints it as JSON.
//   speed_local MODEL REQUEST SECONDS    REQUEST is a file that holds a PredictRequest
#include <algorithm>
#include <cstdio>
#include <iostream>
#include <string>
#include <vector>

#include "core/base/status_macros.h"
#include "core/explain/explainer.h"
#include "core/model/model_file.h"
#include "core/read/reader.h"
#include "nsnt/v1/service.pb.h"
#include "tests/bench/speed/measuring.h"

namespace nsnt {
namespace {

absl::Status TimePrediction(const std::string& model_path, const std::string& request_path,
                            double seconds) {
  NSNT_ASSIGN_OR_RETURN(const DecodedModel decoded, DecodeModel(FileBytes(model_path)));
  const Model& model = *decoded.model;
  const Explainer explainer(decoded.model);
  v1::PredictRequest request;
  request.ParseFromString(FileBytes(request_path));
  BatchReader reader(model.schema, {}, request.read(), TableLimits());
  NSNT_ASSIGN_OR_RETURN(Batch batch, reader.Read(request.data(), /*last=*/true));
  batch.warnings.clear();  // They belong to the reading.
  NSNT_ASSIGN_OR_RETURN(const ReasonPlan reasons, BindReasons(model, request.reasons(), ""));

  std::vector<double> times;
  for (const Stopwatch whole; times.empty() || whole.Seconds() < seconds;) {
    const Stopwatch watch;
    PredictedBatch answer = Predict(model, batch, /*with_rule_ids=*/false, TextForm::kCoded);
    NSNT_RETURN_IF_ERROR(explainer.AddReasons(batch, reasons, Job(), answer));
    times.push_back(watch.Seconds());
  }
  std::ranges::sort(times);
  std::printf("{\"seconds\": %g, \"rows\": %zu}\n", times[times.size() / 2],
              batch.table.RowCount());
  return absl::OkStatus();
}

}  // namespace
}  // namespace nsnt

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "this is part of python -m tests.bench.speed\n";
    return 2;
  }
  const absl::Status status = nsnt::TimePrediction(argv[1], argv[2], std::stod(argv[3]));
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
