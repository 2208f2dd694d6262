// Feeds the model loader and the importer, and uses whatever they accept. The files in
// tests/golden make a good first corpus.
#include <openssl/sha.h>

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>

#include "core/explain/explainer.h"
#include "core/export/export.h"
#include "core/model/import.h"
#include "core/model/model_file.h"
#include "core/model/predict.h"
#include "core/present/svg.h"

namespace nsnt {
namespace {

// Without a true checksum, no mutation would get past the loader's first line.
std::string WithTrueChecksum(std::string bytes) {
  if (bytes.size() < SHA256_DIGEST_LENGTH) return bytes;
  auto* first = reinterpret_cast<unsigned char*>(bytes.data());
  const size_t covered = bytes.size() - SHA256_DIGEST_LENGTH;
  SHA256(first, covered, first + covered);
  return bytes;
}

void Use(const std::shared_ptr<const Model>& model) {
  Batch batch;
  for (const Feature& feature : model->schema.features) {
    batch.table.columns.push_back(
        {feature.typical, kMissing, feature.IsCategorical() ? kUnseenCategory : feature.max});
  }
  for (const double output : Answer(model->predictor, batch.table).outputs.values) {
    if (!std::isfinite(output)) std::abort();
  }
  Predict(*model, batch, /*with_rule_ids=*/true);
  const Explainer explainer(model);
  for (int leaf = 0; leaf < explainer.RuleCount(); ++leaf) explainer.RuleAt(leaf);
  v1::ExplainOptions options;
  explainer.Explain(batch, options, {}).IgnoreError();
  ExportOnnx(*model).IgnoreError();
  ExportSql(*model).IgnoreError();
  ExportSvg(*model).IgnoreError();
  if (!DecodeModel(EncodeModel(*model).bytes).ok()) std::abort();
}

}  // namespace
}  // namespace nsnt

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const google::protobuf::LogSilencer quiet;
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  if (const auto file = nsnt::DecodeModel(nsnt::WithTrueChecksum(bytes)); file.ok()) {
    nsnt::Use(file->model);
  }
  if (nsnt::v1::OutsideTree tree; tree.ParseFromString(bytes)) {
    if (const auto model = nsnt::ImportTree(tree); model.ok()) nsnt::Use(*model);
  }
  return 0;
}
