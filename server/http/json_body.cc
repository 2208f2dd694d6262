#include "server/http/json_body.h"

#include <cmath>
#include <cstdint>
#include <limits>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/json.h"
#include "core/base/status_macros.h"
#include "core/data/text.h"

namespace nsnt::server {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;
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
  explicit ValueBuilder(size_t most_values) : most_values_(most_values) {}

  Value& Root() { return root_; }
  const absl::Status& Error() const { return error_; }

  bool null() override { return Set(&Value::set_null_value, google::protobuf::NULL_VALUE); }
  bool boolean(bool flag) override { return Set(&Value::set_bool_value, flag); }
  bool number_integer(number_integer_t number) override { return Number(number); }
  bool number_unsigned(number_unsigned_t number) override { return Number(number); }
  bool number_float(double number, const std::string& /*text*/) override { return Number(number); }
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
  Value& Open() { return *open_.emplace_back(&Next()); }
  bool Fits() { return open_.size() <= kMostDepth ? error_.ok() : Fail("is nested too deeply"); }

  const size_t most_values_;
  size_t values_ = 0;
  Value root_;
  std::vector<Value*> open_;
  Value* member_ = nullptr;
  absl::Status error_;
};

absl::Status Needs(const FieldDescriptor& field, const std::string& wanted) {
  return absl::InvalidArgumentError(absl::StrCat("\"", field.name(), "\" needs ", wanted));
}

absl::StatusOr<int> EnumNumber(const FieldDescriptor& field, const std::string& word) {
  std::vector<std::string> words;
  for (int index = 1; index < field.enum_type()->value_count(); ++index) {
    const auto& value = *field.enum_type()->value(index);
    if (words.emplace_back(EnumWord(value)) == word) return value.number();
  }
  return Needs(field, "one of: " + absl::StrJoin(words, ", "));
}

// Sets a singular field, or adds to a repeated one.
absl::Status StoreValue(const Value& value, const FieldDescriptor& field, Message& message) {
  const Reflection& reflection = *message.GetReflection();
  const bool add = field.is_repeated();
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL:
      if (!value.has_bool_value()) return Needs(field, "true or false");
      reflection.SetBool(&message, &field, value.bool_value());
      return absl::OkStatus();
    case FieldDescriptor::CPPTYPE_DOUBLE:
      if (!value.has_number_value()) return Needs(field, "a number");
      (reflection.*(add ? &Reflection::AddDouble : &Reflection::SetDouble))(&message, &field,
                                                                            value.number_value());
      return absl::OkStatus();
    case FieldDescriptor::CPPTYPE_INT32: {
      const double number = value.number_value();
      if (!value.has_number_value() || std::trunc(number) != number ||
          std::abs(number) > std::numeric_limits<int32_t>::max()) {
        return Needs(field, "a whole number of 32 bits");
      }
      (reflection.*(add ? &Reflection::AddInt32 : &Reflection::SetInt32))(
          &message, &field, static_cast<int32_t>(number));
      return absl::OkStatus();
    }
    case FieldDescriptor::CPPTYPE_STRING:
      if (!value.has_string_value()) return Needs(field, "text");
      (reflection.*(add ? &Reflection::AddString : &Reflection::SetString))(&message, &field,
                                                                            value.string_value());
      return absl::OkStatus();
    case FieldDescriptor::CPPTYPE_ENUM: {
      NSNT_ASSIGN_OR_RETURN(const int number, EnumNumber(field, value.string_value()));
      (reflection.*(add ? &Reflection::AddEnumValue : &Reflection::SetEnumValue))(&message, &field,
                                                                                  number);
      return absl::OkStatus();
    }
    case FieldDescriptor::CPPTYPE_MESSAGE:
      break;
    default:
      return Needs(field, "gRPC; it cannot be set here");
  }
  Message& inner =
      add ? *reflection.AddMessage(&message, &field) : *reflection.MutableMessage(&message, &field);
  if (inner.GetDescriptor() == Value::descriptor()) {
    inner.CopyFrom(value);
    return absl::OkStatus();
  }
  if (!value.has_struct_value()) return Needs(field, "an object");
  return FillMessage(value.struct_value(), inner);
}

}  // namespace

absl::StatusOr<google::protobuf::Struct> ParseObject(std::string_view json, const Limits& limits) {
  // A value takes some 40 bytes once parsed, however few it took in the text.
  constexpr size_t kBytesPerValue = 4;
  ValueBuilder builder(limits.max_message_bytes / kBytesPerValue);
  if (!nlohmann::json::sax_parse(NanAsNull(json), &builder)) return builder.Error();
  if (!builder.Root().has_struct_value()) {
    return absl::InvalidArgumentError("the body must be a JSON object");
  }
  return std::move(*builder.Root().mutable_struct_value());
}

absl::Status FillMessage(const google::protobuf::Struct& object, Message& message) {
  for (const auto& [name, value] : object.fields()) {
    const FieldDescriptor* field = message.GetDescriptor()->FindFieldByName(name);
    if (field == nullptr) {
      return absl::InvalidArgumentError(
          absl::StrCat(message.GetDescriptor()->name(), " has no field ", QuoteText(name)));
    }
    if (value.has_null_value()) continue;
    if (!field->is_repeated()) {
      NSNT_RETURN_IF_ERROR(StoreValue(value, *field, message));
      continue;
    }
    if (!value.has_list_value()) return Needs(*field, "a list");
    for (const Value& item : value.list_value().values()) {
      NSNT_RETURN_IF_ERROR(StoreValue(item, *field, message));
    }
  }
  return absl::OkStatus();
}

}  // namespace nsnt::server
