#include "server/trainer/request_digest.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <openssl/sha.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/data/column.h"

namespace nsnt::server {
namespace {

// Its size, and its bytes with the entries of maps in order.
std::string StableBytes(const google::protobuf::Message& message) {
  std::string bytes;
  google::protobuf::io::StringOutputStream sink(&bytes);
  google::protobuf::io::CodedOutputStream stream(&sink);
  stream.SetSerializationDeterministic(true);
  stream.WriteVarint64(message.ByteSizeLong());
  message.SerializeWithCachedSizes(&stream);
  stream.Trim();
  return bytes;
}

std::string StableCell(const v1::Column& column, int row) {
  if (row < column.numbers_size()) {
    return absl::StrCat(std::bit_cast<uint64_t>(column.numbers(row)), ";");
  }
  const bool has_text =
      column.codes().empty()
          ? row < column.texts_size()
          : row < column.codes_size() && std::cmp_less(column.codes(row), column.dictionary_size());
  return has_text ? absl::StrCat(TextAt(column, row).size(), ":", TextAt(column, row)) : "?";
}

}  // namespace

RequestDigest::Hash::Hash() : state_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  EVP_DigestInit(state_.get(), EVP_sha256());
}

void RequestDigest::Hash::Add(std::string_view bytes) {
  EVP_DigestUpdate(state_.get(), bytes.data(), bytes.size());
}

void RequestDigest::Hash::AddTable(const v1::Table& piece) {
  Add(piece.csv());
  for (const google::protobuf::Struct& row : piece.rows()) Add(StableBytes(row));
  if (piece.columns().empty()) return;
  std::vector<std::string> names;
  for (const v1::Column& column : piece.columns()) names.push_back(column.name());
  if (names != column_names_) {
    for (const std::string& name : names) Add(absl::StrCat(name.size(), "=", name));
    column_names_ = std::move(names);
  }
  const int rows = CellCount(piece.columns(0));
  const auto is_ragged = [&](const v1::Column& column) { return CellCount(column) != rows; };
  if (std::ranges::any_of(piece.columns(), is_ragged)) return Add(StableBytes(piece));
  for (int row = 0; row < rows; ++row) {
    for (const v1::Column& column : piece.columns()) Add(StableCell(column, row));
  }
}

std::string RequestDigest::Hash::Finish() {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  EVP_DigestFinal(state_.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return digest;
}

RequestDigest::RequestDigest(const v1::TrainRequest& first) {
  whole_.Add(StableBytes(first.options()) + StableBytes(first.read()) + first.start_from());
}

void RequestDigest::Add(const v1::TrainRequest& part) {
  data_.AddTable(part.data());
  validation_.AddTable(part.validation());
}

std::string RequestDigest::Finish() {
  whole_.Add(data_.Finish());
  whole_.Add(validation_.Finish());
  return whole_.Finish();
}

}  // namespace nsnt::server
