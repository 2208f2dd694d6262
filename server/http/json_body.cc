#include "server/http/json_body.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/data/text.h"
#include "server/inference/tensor.h"

namespace nsnt::server {
namespace {

using google::protobuf::Value;

std::string NanAsNull(std::string_view json) {
  std::string result;
  result.reserve(json.size());
  bool quoted = false;
  for (size_t at = 0; at < json.size(); ++at) {
    if (!quoted && json.substr(at).starts_with("NaN")) {
      result += "null";
      at += 2;
      continue;
    }
    result += json[at];
    if (json[at] == '"') quoted = !quoted;
    if (json[at] == '\\' && at + 1 < json.size()) result += json[++at];
  }
  return result;
}

class ValueBuilder final : public nlohmann::json_sax<nlohmann::json> {
 public:
  ValueBuilder(size_t most_values, Lease& memory) : most_values_(most_values), memory_(memory) {}

  Value& Root() { return root_; }
  const absl::Status& Error() const { return error_; }

  bool null() override { return Set(&Value::set_null_value, google::protobuf::NULL_VALUE); }
  bool boolean(bool flag) override { return Set(&Value::set_bool_value, flag); }
  bool number_integer(number_integer_t number) override { return Integer(number); }
  bool number_unsigned(number_unsigned_t number) override { return Integer(number); }
  bool number_float(double number, const std::string& text) override {
    return IsLongInteger(text) ? Digits(number, text) : Number(number);
  }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool string(std::string& text) override {
    Next().set_string_value(std::move(text));
    return error_.ok();
  }

  bool start_object(size_t /*size*/) override { return Open().mutable_struct_value() && Fits(); }
  bool start_array(size_t /*size*/) override { return Open().mutable_list_value() && Fits(); }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    open_.pop_back();
    return true;
  }

  bool key(std::string& name) override {
    auto& fields = *open_.back()->mutable_struct_value()->mutable_fields();
    if (fields.contains(name)) return Fail(absl::StrCat("has the key ", QuoteText(name), " twice"));
    if (open_.size() == 1) among_cells_ = name == "rows" || name == "inputs";
    member_ = &fields[name];
    return true;
  }

  bool parse_error(size_t byte, const std::string& token,
                   const nlohmann::json::exception& /*error*/) override {
    return Fail(absl::StrCat("is not valid JSON near byte ", byte,
                             IsUtf8(token) ? ", at " + QuoteText(token) : "; is it UTF-8?"));
  }

 private:
  static constexpr size_t kMostDepth = 16;
  static constexpr int64_t kMemoryPerValue = 160;  // As a member of an object, or an empty one.

  bool Fail(const std::string& problem) {
    error_ = absl::InvalidArgumentError("the body " + problem);
    return false;
  }

  // The place of the next value.
  Value& Next() {
    if (++values_ > most_values_) {
      error_ = absl::ResourceExhaustedError(
          absl::StrCat("the body has over ", most_values_, " values; send fewer rows"));
    }
    error_.Update(memory_.Grow(kMemoryPerValue));
    if (open_.empty()) return root_;
    return open_.back()->has_list_value() ? *open_.back()->mutable_list_value()->add_values()
                                          : *member_;
  }

  template <typename Setter, typename Content>
  bool Set(Setter setter, Content content) {
    (Next().*setter)(content);
    return error_.ok();
  }

  bool Number(double number) { return Set(&Value::set_number_value, number); }
  bool Digits(double number, std::string digits) {
    return among_cells_ ? string(digits) : Number(number);
  }
  template <typename Whole>
  bool Integer(Whole whole) {
    const auto number = static_cast<double>(whole);
    return std::abs(number) < kLeastLongInteger ? Number(number)
                                                : Digits(number, absl::StrCat(whole));
  }

  Value& Open() { return *open_.emplace_back(&Next()); }
  bool Fits() { return open_.size() <= kMostDepth ? error_.ok() : Fail("is nested too deeply"); }

  const size_t most_values_;
  Lease& memory_;
  size_t values_ = 0;
  bool among_cells_ = false;
  Value root_;
  std::vector<Value*> open_;
  Value* member_ = nullptr;
  absl::Status error_;
};

}  // namespace

absl::StatusOr<google::protobuf::Struct> ParseObject(std::string_view json, const Limits& limits,
                                                     Lease& memory) {
  // A value takes some 40 bytes once parsed, however few it took in the text.
  constexpr size_t kBytesPerValue = 4;
  ValueBuilder builder(limits.max_message_bytes / kBytesPerValue, memory);
  NSNT_RETURN_IF_ERROR(memory.Grow(2 * std::ssize(json)));  // Its copy, and its texts.
  if (!nlohmann::json::sax_parse(NanAsNull(json), &builder)) return builder.Error();
  if (!builder.Root().has_struct_value()) {
    return absl::InvalidArgumentError("the body must be a JSON object");
  }
  return std::move(*builder.Root().mutable_struct_value());
}

}  // namespace nsnt::server
