// A model as bytes, in the format of docs/model-format.md.
#ifndef NSNT_CORE_MODEL_MODEL_FILE_H_
#define NSNT_CORE_MODEL_MODEL_FILE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/model/model.h"

namespace nsnt {

// The version that is written. Every earlier one is read.
inline constexpr uint32_t kModelFormatVersion = 3;

// What a store records beside a model. The checksum covers it; the content hash does not.
struct Stamp {
  absl::Time created = absl::UnixEpoch();
  std::string request_id;
  std::string request_digest;
};

struct EncodedModel {
  std::string bytes;
  std::string hash;  // The SHA-256 of the content, in hexadecimal.
};

// The same model and stamp always give the same bytes. A model that came from a file of an earlier
// version, and has not been changed, keeps that content and so its hash.
EncodedModel EncodeModel(const Model& model, const Stamp& stamp = {});

struct DecodedModel {
  std::shared_ptr<const Model> model;
  std::string hash;
  Stamp stamp;
};

// Reads untrusted bytes. What it returns is safe to predict with, explain and export.
// FAILED_PRECONDITION for an intact file of a newer format, DATA_LOSS for any other fault.
absl::StatusOr<DecodedModel> DecodeModel(std::string_view bytes);

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_MODEL_FILE_H_
