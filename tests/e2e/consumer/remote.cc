// Trains on a server, then prints each row's prediction and rule.
// Usage: remote HOST:PORT TARGET < table.csv
#include <nsnt/client.h>

#include <iostream>
#include <iterator>
#include <string>

#include "or_exit.h"

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  nsnt::ClientOptions options;
  options.server = argv[1];
  const nsnt::Client client = OrExit(nsnt::Client::Create(options));

  nsnt::v1::TrainRequest train;
  train.set_name("example");
  train.mutable_data()->set_csv(std::string(std::istreambuf_iterator<char>(std::cin), {}));
  train.mutable_options()->set_target(argv[2]);
  OrExit(client.Train(train));

  nsnt::v1::PredictRequest predict;
  predict.set_model("example");
  *predict.mutable_data() = train.data();
  const nsnt::v1::Predictions predictions = OrExit(client.Predict(predict)).predictions();

  nsnt::v1::ExplainRequest explain;
  explain.set_model("example");
  *explain.mutable_data() = train.data();
  explain.mutable_options()->add_parts(nsnt::v1::EXPLANATION_PART_RULE);
  const nsnt::v1::ExplainResponse reply = OrExit(client.Explain(explain));
  for (const nsnt::v1::Explanation& why : reply.explanations()) {
    std::cout << predictions.prediction().texts(why.row()) << '\t' << why.rule().text() << '\n';
  }
}
