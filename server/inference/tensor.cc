#include "server/inference/tensor.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/decimal.h"
#include "core/data/schema.h"
#include "core/data/text.h"

namespace nsnt::server {
namespace {

static_assert(std::endian::native == std::endian::little, "Raw tensors are copied as they are.");

using Contents = inference::InferTensorContents;

template <typename Number>
Number Load(const char* bytes) {
  Number number;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

template <typename Number>
void AddCell(Number cell, Tensor& tensor) {
  const auto number = static_cast<double>(cell);
  if constexpr (std::is_integral_v<Number> && sizeof(Number) == sizeof(int64_t)) {
    if (std::abs(number) >= kLeastLongInteger) {
      tensor.AddLongInteger(absl::StrCat(cell));
      return;
    }
  }
  tensor.AddNumber(number);
}

template <typename Number>
void AddRaw(const char* bytes, Tensor& tensor) {
  AddCell(Load<Number>(bytes), tensor);
}

void AddRawHalf(const char* bytes, Tensor& tensor) {
  const int bits = Load<uint16_t>(bytes);
  const int exponent = (bits >> 10) & 0x1F;
  const int fraction = bits & 0x3FF;
  const double sign = bits >> 15 == 0 ? 1 : -1;
  if (exponent == 0x1F) {
    tensor.AddNumber(fraction == 0 ? sign * HUGE_VAL : kMissing);
    return;
  }
  tensor.AddNumber(sign *
                   std::ldexp(fraction + (exponent == 0 ? 0 : 0x400), std::max(exponent, 1) - 25));
}

struct NumberType {
  std::string_view name;
  size_t bytes;
  void (*add)(const char*, Tensor&);
};

constexpr std::array<NumberType, 12> kNumberTypes = {{
    {"BOOL", 1, AddRaw<uint8_t>},
    {"INT8", 1, AddRaw<int8_t>},
    {"INT16", 2, AddRaw<int16_t>},
    {"INT32", 4, AddRaw<int32_t>},
    {"INT64", 8, AddRaw<int64_t>},
    {"UINT8", 1, AddRaw<uint8_t>},
    {"UINT16", 2, AddRaw<uint16_t>},
    {"UINT32", 4, AddRaw<uint32_t>},
    {"UINT64", 8, AddRaw<uint64_t>},
    {"FP16", 2, AddRawHalf},
    {"FP32", 4, AddRaw<float>},
    {"FP64", 8, AddRaw<double>},
}};

const NumberType* FindNumberType(std::string_view name) {
  const auto* type = std::ranges::find(kNumberTypes, name, &NumberType::name);
  return type == kNumberTypes.end() ? nullptr : type;
}

std::string CellText(double number) {
  if (IsMissing(number)) return "";
  const bool whole = number == std::trunc(number) && std::abs(number) < kLeastLongInteger;
  return whole ? absl::StrCat(static_cast<int64_t>(number)) : FormatNumber(number);
}

absl::Status UnknownType(const Tensor& tensor) {
  return tensor.Invalid(absl::StrCat("has the unknown datatype ", QuoteText(tensor.datatype),
                                     "; use FP64 for numbers and BYTES for text"));
}

}  // namespace

bool IsLongInteger(const std::string& text) {
  double number = 0;
  return text.find_first_not_of("0123456789", text.starts_with('-') ? 1 : 0) == std::string::npos &&
         absl::SimpleAtod(text, &number) && std::abs(number) >= kLeastLongInteger;
}

void Tensor::AddNumber(double number) {
  if (cells.texts().empty()) {
    cells.add_numbers(number);
  } else {
    cells.add_texts(CellText(number));
  }
}

void Tensor::AddLongInteger(const std::string& digits) {
  if (double number = 0; datatype.starts_with("FP") && absl::SimpleAtod(digits, &number)) {
    AddNumber(number);
    return;
  }
  for (const double number : cells.numbers()) cells.add_texts(CellText(number));
  cells.clear_numbers();
  cells.add_texts(digits);
}

absl::Status Tensor::Invalid(const std::string& problem) const {
  return absl::InvalidArgumentError(absl::StrCat("input ", QuoteText(name), " ", problem));
}

absl::Status Tensor::Check() const {
  if (!IsText() && FindNumberType(datatype) == nullptr) return UnknownType(*this);
  if (shape.empty() || shape.size() > 2 || std::ranges::min(shape) < 0) {
    return Invalid("needs the shape [rows] or [rows, columns]");
  }
  // In doubles, which cannot overflow here.
  const double size = static_cast<double>(shape[0]) * (shape.size() == 2 ? shape[1] : 1);
  if (size != CellCount()) {
    return Invalid(absl::StrCat("has the shape [", absl::StrJoin(shape, ", "), "] but holds ",
                                CellCount(), " values of type ", datatype));
  }
  if (!std::ranges::all_of(cells.texts(), IsUtf8)) return Invalid("holds text that is not UTF-8");
  return absl::OkStatus();
}

absl::Status Tensor::ReadRaw(std::string_view bytes) {
  if (IsText()) {
    constexpr size_t kPrefix = sizeof(uint32_t);
    while (!bytes.empty()) {
      const size_t length = bytes.size() < kPrefix ? 0 : Load<uint32_t>(&bytes[0]);
      if (kPrefix + length > bytes.size()) {
        return Invalid("ends inside a value; each is a 4-byte length and then that many bytes");
      }
      cells.add_texts(bytes.data() + kPrefix, length);
      bytes.remove_prefix(kPrefix + length);
    }
    return absl::OkStatus();
  }
  const NumberType* type = FindNumberType(datatype);
  if (type == nullptr) return UnknownType(*this);
  if (bytes.size() % type->bytes != 0) {
    return Invalid(absl::StrCat("has ", bytes.size(), " bytes, which ends inside an ", datatype));
  }
  cells.mutable_numbers()->Reserve(static_cast<int>(bytes.size() / type->bytes));
  for (size_t at = 0; at < bytes.size(); at += type->bytes) {
    type->add(bytes.data() + at, *this);
  }
  return absl::OkStatus();
}

absl::Status Tensor::ReadTyped(const Contents& contents) {
  const auto take = [&](const auto& numbers) {
    for (const auto number : numbers) AddCell(number, *this);
  };
  if (datatype == "FP16") return Invalid("is FP16, which can only be sent raw");
  if (IsText()) *cells.mutable_texts() = contents.bytes_contents();
  if (datatype == "BOOL") take(contents.bool_contents());
  if (datatype == "FP32") take(contents.fp32_contents());
  if (datatype == "FP64") take(contents.fp64_contents());
  if (datatype == "INT64") {
    take(contents.int64_contents());
  } else if (datatype == "UINT64") {
    take(contents.uint64_contents());
  } else if (datatype.starts_with("INT")) {
    take(contents.int_contents());
  } else if (datatype.starts_with("UINT")) {
    take(contents.uint_contents());
  }
  return absl::OkStatus();
}

std::string Tensor::Raw() const {
  std::string bytes;
  const auto append = [&](auto number) {
    bytes.append(std::bit_cast<std::array<char, sizeof number>>(number).data(), sizeof number);
  };
  for (const double number : cells.numbers()) append(number);
  for (const std::string& text : cells.texts()) {
    append(static_cast<uint32_t>(text.size()));
    bytes += text;
  }
  return bytes;
}

}  // namespace nsnt::server
