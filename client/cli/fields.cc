#include "client/cli/fields.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/stubs/common.h>

#include <cmath>
#include <cstdint>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/json.h"
#include "core/base/status_macros.h"

namespace nsnt::cli {
namespace {

using google::protobuf::EnumDescriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

absl::Status Expected(const std::string& what, const std::string& text) {
  return absl::InvalidArgumentError(absl::StrCat("expected ", what, ", not \"", text, "\""));
}

absl::Status SetEnum(Message& message, const FieldDescriptor& field, const std::string& text) {
  const EnumDescriptor& type = *field.enum_type();
  for (int index = 1; index < type.value_count(); ++index) {
    if (EnumWord(*type.value(index)) != text) continue;
    const auto store = field.is_repeated() ? &Reflection::AddEnum : &Reflection::SetEnum;
    (message.GetReflection()->*store)(&message, &field, type.value(index));
    return absl::OkStatus();
  }
  return Expected(EnumWords(type), text);
}

absl::Status AddMapEntry(Message& message, const FieldDescriptor& field, const std::string& text) {
  const size_t sign = text.rfind('=');  // The last, since a key may be a label such as "<=50K".
  if (sign == std::string::npos) return Expected("a name, = and a value", text);
  Message& entry = *message.GetReflection()->AddMessage(&message, &field);
  NSNT_RETURN_IF_ERROR(SetField(entry, "key", text.substr(0, sign)));
  return SetField(entry, "value", text.substr(sign + 1));
}

absl::Status SetOwnField(Message& message, const FieldDescriptor& field, const std::string& text) {
  const Reflection& reflection = *message.GetReflection();
  if (field.is_map()) return AddMapEntry(message, field, text);
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_ENUM:
      return SetEnum(message, field, text);
    case FieldDescriptor::CPPTYPE_BOOL:
      reflection.SetBool(&message, &field, text == "true");
      break;
    case FieldDescriptor::CPPTYPE_INT32: {
      int32_t value = 0;
      if (!absl::SimpleAtoi(text, &value)) return Expected("a whole number under 2^31", text);
      reflection.SetInt32(&message, &field, value);
      break;
    }
    case FieldDescriptor::CPPTYPE_UINT64: {
      uint64_t value = 0;
      if (!absl::SimpleAtoi(text, &value)) return Expected("a whole number from 0", text);
      reflection.SetUInt64(&message, &field, value);
      break;
    }
    case FieldDescriptor::CPPTYPE_DOUBLE: {
      double value = 0;
      if (!absl::SimpleAtod(text, &value) || !std::isfinite(value)) {
        return Expected("a number", text);
      }
      reflection.SetDouble(&message, &field, value);
      break;
    }
    case FieldDescriptor::CPPTYPE_STRING:
      if (!google::protobuf::internal::IsStructurallyValidUTF8(text)) {
        return absl::InvalidArgumentError("expected UTF-8 text");
      }
      if (field.is_repeated()) {
        reflection.AddString(&message, &field, text);
      } else {
        reflection.SetString(&message, &field, text);
      }
      break;
    default:
      return absl::InternalError(field.full_name() + " cannot be set from a flag");
  }
  return absl::OkStatus();
}

}  // namespace

std::string EnumWords(const EnumDescriptor& type) {
  std::vector<std::string> words;
  for (int index = 1; index < type.value_count(); ++index) {
    words.push_back(EnumWord(*type.value(index)));
  }
  return absl::StrJoin(words, "|");
}

const FieldDescriptor& FindField(const Message& message, const std::string& path) {
  const std::vector<std::string> names = absl::StrSplit(path, '.');
  const FieldDescriptor* field = message.GetDescriptor()->FindFieldByName(names.front());
  for (size_t depth = 1; depth < names.size(); ++depth) {
    field = field->message_type()->FindFieldByName(names[depth]);
  }
  return *field;
}

absl::Status SetField(Message& message, const std::string& path, const std::string& text) {
  const size_t dot = path.find('.');
  const FieldDescriptor& field = FindField(message, path.substr(0, dot));
  if (dot == std::string::npos) return SetOwnField(message, field, text);
  return SetField(*message.GetReflection()->MutableMessage(&message, &field), path.substr(dot + 1),
                  text);
}

}  // namespace nsnt::cli
