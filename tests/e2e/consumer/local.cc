// Trains in this process and saves the model, then loads it and prints each row's prediction and
// rule. Usage: local MODEL_FILE TARGET < table.csv
#include <nsnt/core.h>

#include <fstream>
#include <iostream>
#include <iterator>
#include <string>

#include "or_exit.h"

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  nsnt::v1::Table table;
  table.set_csv(std::string(std::istreambuf_iterator<char>(std::cin), {}));
  nsnt::v1::TrainOptions options;
  options.set_target(argv[2]);
  const std::string bytes = OrExit(nsnt::LocalModel::Train(table, options)).Save();
  std::ofstream(argv[1], std::ios::binary) << bytes;

  const nsnt::LocalModel model = OrExit(nsnt::LocalModel::Load(bytes));
  std::cerr << model.schema().features_size() << " features, " << model.report().training_rows()
            << " rows\n";
  const nsnt::v1::Predictions predictions = OrExit(model.Predict(table));
  nsnt::v1::ExplainOptions parts;
  parts.add_parts(nsnt::v1::EXPLANATION_PART_RULE);
  for (const nsnt::v1::Explanation& why : OrExit(model.Explain(table, parts))) {
    std::cout << predictions.prediction().texts(why.row()) << '\t' << why.rule().text() << '\n';
  }
}
