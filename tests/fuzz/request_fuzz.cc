// Takes any bytes as a request to a server with a few models. The first byte picks the call, and
// the rest is its message. A request may be refused, but never as the server's own fault.
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "server/api/models.h"
#include "server/api/rows.h"
#include "server/api/uploads.h"
#include "tests/server/scratch.h"

namespace nsnt::server {
namespace {

// Fails a request that would run for long, at the same point on every run.
Caller BoundedJob() {
  return {{.cancelled = [polls = 0]() mutable { return ++polls > 300; }}};
}

void AddModel(Backend& backend, const char* name, const char* target, v1::ModelKind kind,
              bool exact) {
  v1::TrainRequest request;
  request.set_name(name);
  request.mutable_options()->set_target(target);
  request.mutable_options()->set_kind(kind);
  request.mutable_options()->set_exact(exact);
  request.mutable_options()->set_max_leaves(6);
  if (kind == v1::MODEL_KIND_NEURAL_TREE) {
    request.mutable_options()->mutable_network()->set_epochs(3);
  }
  std::string& csv = *request.mutable_data()->mutable_csv() = "x,c,d,y\n";
  for (int row = 0; row < 120; ++row) {
    absl::StrAppend(&csv, row * 0.5 + row % 3, ",",
                    row % 11 == 0  ? ""
                    : row % 3 == 0 ? "u"
                                   : "v",
                    ",2024-01-", 10 + row % 19, ",",
                    row < 50       ? "a"
                    : row % 3 == 0 ? "b"
                                   : "c",
                    "\n");
  }
  Training training(backend);
  if (!training.Add(request).ok() || !training.Finish({}).ok()) std::abort();
}

struct Fixture {
  Fixture() {
    AddModel(backend, "t", "y", v1::MODEL_KIND_CART, false);
    AddModel(backend, "o", "y", v1::MODEL_KIND_OBLIQUE, false);
    AddModel(backend, "n", "y", v1::MODEL_KIND_NEURAL_TREE, false);
    AddModel(backend, "e", "x", v1::MODEL_KIND_NEURAL_TREE, true);
  }

  const Scratch scratch;
  Backend backend{{.limits = {.table = {.max_rows = 200, .max_columns = 12}, .max_leaves = 128}},
                  {},
                  Store::Open(scratch.path, false).value()};
};

template <typename Request, typename Use>
absl::Status IfParsed(std::string_view bytes, const Use& use) {
  Request request;
  const bool parsed = request.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
  return parsed ? use(request) : absl::OkStatus();
}

template <typename Request, typename Response, typename... Rest>
absl::Status CallUnary(Backend& backend, std::string_view bytes,
                       absl::StatusOr<Response> (*operation)(Backend&, const Request&, Rest...),
                       const auto&... job) {
  return IfParsed<Request>(
      bytes, [&](const Request& request) { return operation(backend, request, job...).status(); });
}

// Sends the message twice, as the first of a stream and as a later one.
template <typename Stream>
absl::Status CallStream(Backend& backend, std::string_view bytes) {
  return IfParsed<typename Stream::Request>(bytes, [&](const auto& request) -> absl::Status {
    Stream stream(backend);
    const Job job = BoundedJob();
    for (int step = 0; step < 3; ++step) {
      NSNT_RETURN_IF_ERROR(step < 2 ? stream.Add(request) : stream.Close());
      while (stream.HasReply()) NSNT_RETURN_IF_ERROR(stream.Next(job).status());
    }
    return absl::OkStatus();
  });
}

template <typename Operation>
absl::Status CallUpload(Backend& backend, std::string_view bytes) {
  return IfParsed<typename Operation::Request>(bytes, [&](const auto& request) -> absl::Status {
    Operation operation(backend);
    NSNT_RETURN_IF_ERROR(operation.Add(request));
    NSNT_ASSIGN_OR_RETURN(const auto reply, operation.Finish(BoundedJob()));
    if (std::is_same_v<Operation, Evaluation>) return absl::OkStatus();
    // The next input must meet the same store.
    return backend.store->Delete(reply.model().name(), reply.model().version()).status();
  });
}

absl::Status Dispatch(Backend& backend, char call, std::string_view bytes) {
  // clang-format off
  switch (call) {
    case 'T': return CallUpload<Training>(backend, bytes);
    case 'V': return CallUpload<Evaluation>(backend, bytes);
    case 'I': return CallUpload<Import>(backend, bytes);
    case 'P': return CallUnary(backend, bytes, Predict, BoundedJob());
    case 'E': return CallUnary(backend, bytes, Explain, BoundedJob());
    case 'p': return CallStream<PredictStream>(backend, bytes);
    case 'e': return CallStream<ExplainStream>(backend, bytes);
    case 'M': return CallUnary(backend, bytes, ListModels);
    case 'm': return CallUnary(backend, bytes, GetModel);
    case 'R': return CallUnary(backend, bytes, ListRules);
    case 'r': return CallUnary(backend, bytes, GetRule);
    case 'X': return CallUnary(backend, bytes, ExportModel);
    default: return absl::OkStatus();
  }
  // clang-format on
}

}  // namespace
}  // namespace nsnt::server

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static nsnt::server::Fixture fixture;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  if (input.empty()) return 0;
  const absl::Status status = nsnt::server::Dispatch(fixture.backend, input[0], input.substr(1));
  if (absl::IsInternal(status) || absl::IsUnknown(status) || absl::IsDataLoss(status)) std::abort();
  return 0;
}
