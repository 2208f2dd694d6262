// Trains, predicts and explains in this process, with no server. The messages are documented in
// their .proto files under nsnt/v1.
#ifndef NSNT_CORE_H_
#define NSNT_CORE_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "nsnt/v1/data.pb.h"
#include "nsnt/v1/explanation.pb.h"
#include "nsnt/v1/prediction.pb.h"
#include "nsnt/v1/training.pb.h"

namespace nsnt {

struct LocalTrainSettings {
  // Rows to choose size and stopping on, in place of a share of the training rows.
  v1::Table validation;
  // How to read text in both tables.
  v1::ReadOptions read;
  // The model does not depend on it.
  int threads = 1;
};

// A dense network of threshold units. A unit sums its weighted inputs and its bias. A hidden unit
// then gives 1 if the sum is 0 or more, and otherwise -1.
struct StepNetwork {
  struct Unit {
    std::vector<double> weights;  // One for each unit of the layer before, or for each input.
    double bias = 0;
  };

  // The names of numeric columns. A missing value counts as 0.
  std::vector<std::string> inputs;
  // The hidden layers, then the output layer. That has one unit for a number, or for the log-odds
  // of the second of two classes; for more, a logit for each class. Classes are in sorted order.
  std::vector<std::vector<Unit>> layers;
  // The column that it predicts, and how to read it.
  std::string target;
  v1::Task task = v1::TASK_UNSPECIFIED;
};

// A trained model. It is immutable and thread-safe, and copies share it. Its answers, errors and
// limits are those of a server with the default flags.
class LocalModel {
 public:
  static absl::StatusOr<LocalModel> Train(const v1::Table& data, const v1::TrainOptions& options,
                                          const LocalTrainSettings& settings = {});

  // Rewrites `network`, which need not be trusted, as an oblique tree with the same outputs. Each
  // unit of the first hidden layer doubles the rules, so more than 12 are RESOURCE_EXHAUSTED.
  // Nothing is fitted: `data` holds the inputs and the target, and gives the classes, the rules'
  // evidence and the report.
  static absl::StatusOr<LocalModel> FromStepNetwork(const StepNetwork& network,
                                                    const v1::Table& data,
                                                    const v1::ReadOptions& read = {});

  // Reads the bytes of a model file, from Save or from a server's export. They need not be trusted.
  static absl::StatusOr<LocalModel> Load(std::string_view bytes);

  // The bytes of a model file, which a server can import.
  std::string Save() const;

  // An answer for each row, with its rule's id.
  absl::StatusOr<v1::Predictions> Predict(const v1::Table& data,
                                          const v1::RowOptions& row_options = {},
                                          const v1::ReadOptions& read = {}) const;

  // The same with `reasons` columns of reasons, as v1::PredictRequest describes them.
  absl::StatusOr<v1::Predictions> PredictWithReasons(const v1::Table& data, int reasons,
                                                     const std::string& explained_class = "",
                                                     const v1::RowOptions& row_options = {},
                                                     const v1::ReadOptions& read = {}) const;

  // The same with an interval that holds each row's outcome with the probability `level`.
  absl::StatusOr<v1::Predictions> PredictWithInterval(const v1::Table& data, double level,
                                                      const v1::RowOptions& row_options = {},
                                                      const v1::ReadOptions& read = {}) const;

  absl::StatusOr<std::vector<v1::Explanation>> Explain(const v1::Table& data,
                                                       const v1::ExplainOptions& options = {},
                                                       const v1::RowOptions& row_options = {},
                                                       const v1::ReadOptions& read = {}) const;

  v1::Schema schema() const;
  v1::TrainingReport report() const;

 private:
  struct State;
  explicit LocalModel(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

}  // namespace nsnt

#endif  // NSNT_CORE_H_
