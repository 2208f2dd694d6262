// Keeps one C++ client, as a service would. For each line of input it predicts a row with the model
// "step", and prints "ok" or the error. Usage: call_on_cue SERVER
#include <nsnt/client.h>

#include <iostream>
#include <string>

#include "consumer/or_exit.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  nsnt::ClientOptions options;
  options.server = argv[1];
  const nsnt::Client client = OrExit(nsnt::Client::Create(options));

  nsnt::v1::PredictRequest request;
  request.set_model("step");
  request.mutable_data()->set_csv("x,colour\n59,red\n");
  for (std::string cue; std::getline(std::cin, cue);) {
    const absl::Status status = client.Predict(request).status();
    std::cout << (status.ok() ? "ok" : status.ToString()) << '\n' << std::flush;
  }
}
