#include "tools/readers/chrome/json_fields.h"

#include <simdjson.h>

#include <charconv>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/model/catalog.h"

namespace ringtrace::internal {
namespace {

namespace ondemand = simdjson::ondemand;

// Numbers stay text, since simdjson would round them to doubles.
simdjson::error_code ReadJsonValue(ondemand::value& value,
                                   ondemand::json_type type,
                                   absl::string_view& out) {
  std::string_view text;
  simdjson::error_code error = simdjson::SUCCESS;
  if (type == ondemand::json_type::string) {
    error = value.get_string().get(text);
    out = {text.data(), text.size()};
    return error;
  }
  if (type == ondemand::json_type::array) {
    ondemand::array array;
    error = value.get_array().get(array);
    if (!error) error = array.raw_json().get(text);
  } else {
    text = value.raw_json_token();
  }
  out = absl::StripTrailingAsciiWhitespace({text.data(), text.size()});
  if (out == "null") out = {};
  return error;
}

// `args` is null below the top.
simdjson::error_code ReadJsonObject(ondemand::object object,
                                    std::vector<JsonField>& fields,
                                    std::vector<JsonField>* args) {
  for (auto next : object) {
    ondemand::field field;
    std::string_view key;
    if (auto error = std::move(next).get(field)) return error;
    if (auto error = field.unescaped_key().get(key)) return error;
    ondemand::value& value = field.value();
    // NaN and Infinity, as Python writes them, have no type.
    ondemand::json_type type = ondemand::json_type::number;
    if (value.type().get(type)) {
      const std::string_view token = value.raw_json_token();
      double real = 0;
      if (!absl::SimpleAtod({token.data(), token.size()}, &real)) {
        return simdjson::TAPE_ERROR;
      }
    }
    if (args != nullptr && type == ondemand::json_type::object &&
        (key == "args" || key == "id2")) {
      ondemand::object inner;
      if (auto error = value.get_object().get(inner)) return error;
      if (auto error =
              ReadJsonObject(inner, key == "args" ? *args : fields, nullptr)) {
        return error;
      }
    } else {
      fields.push_back({{key.data(), key.size()}, {}});
      if (auto error = ReadJsonValue(value, type, fields.back().value)) {
        return error;
      }
    }
  }
  return simdjson::SUCCESS;
}

bool BeginsWithEscape(absl::string_view text) {
  if (text.size() < 2) return false;
  if (text[1] != 'u') return absl::StrContains("\"\\/bfnrt", text.substr(1, 1));
  return text.size() >= 6 &&
         absl::c_all_of(text.substr(2, 4), absl::ascii_isxdigit);
}

// A string with a backslash that begins no escape is a Windows path that was
// not escaped. So its other backslashes are plain ones too, as in
// "D:\work\new".
bool EscapeBackslashes(std::string& json) {
  std::string fixed;
  std::string plain;  // The open string, as it would be written.
  size_t start = json.npos;
  bool is_bad = false;
  for (size_t at = 0; at < json.size(); ++at) {
    const absl::string_view rest = absl::string_view(json).substr(at);
    if (start == json.npos) {
      fixed += rest[0];
      if (rest[0] == '"') start = at + 1;
    } else if (rest[0] == '"') {
      absl::StrAppend(&fixed, is_bad ? plain : json.substr(start, at - start),
                      "\"");
      plain.clear();
      start = json.npos;
      is_bad = false;
    } else if (rest[0] != '\\') {
      plain += rest[0];
    } else if (absl::StartsWith(rest, "\\\"") ||
               absl::StartsWith(rest, "\\\\")) {
      plain.append(json, at++, 2);
    } else {
      is_bad |= !BeginsWithEscape(rest);
      plain += "\\\\";
    }
  }
  if (fixed.size() <= json.size()) return false;
  json = std::move(fixed);
  return true;
}

// Replaces bytes that are not UTF-8, and escapes of half a surrogate pair.
void RepairJsonText(std::string& json) {
  json = ValidUtf8(json);
  const auto half_at = [&json](size_t at) {
    uint32_t code = 0;
    if (at + 6 <= json.size() && json.compare(at, 2, "\\u") == 0) {
      std::from_chars(json.data() + at + 2, json.data() + at + 6, code, 16);
    }
    return code & 0xfc00;
  };
  for (size_t at = 0; (at = json.find('\\', at)) != json.npos; at += 2) {
    const uint32_t half = half_at(at);
    if (half == 0xd800 && half_at(at + 6) == 0xdc00) {
      at += 6;
    } else if (half == 0xd800 || half == 0xdc00) {
      json.replace(at, 6, "\\ufffd");
    }
  }
}

}  // namespace

struct JsonFields::Parser : ondemand::parser {};

JsonFields::JsonFields() : parser_(std::make_unique<Parser>()) {}
JsonFields::~JsonFields() = default;

absl::Status JsonFields::Parse(std::string& object, Notes& notes) {
  const auto read = [&]() -> simdjson::error_code {
    top_.clear();
    args_.clear();
    const size_t size = object.size();
    object.append(simdjson::SIMDJSON_PADDING, ' ');
    ondemand::document document;
    ondemand::object root;
    if (auto error = parser_->iterate(object.data(), size, object.size())
                         .get(document)) {
      return error;
    }
    if (auto error = document.get_object().get(root)) return error;
    return ReadJsonObject(root, top_, &args_);
  };
  simdjson::error_code error = read();
  const auto is_text_error = [&error] {
    return error == simdjson::UTF8_ERROR || error == simdjson::STRING_ERROR;
  };
  if (is_text_error() && EscapeBackslashes(object)) {
    error = read();
    notes.Count("events with a \\ that begins no escape, read as a plain \\");
  }
  if (is_text_error()) {
    RepairJsonText(object);
    error = read();
    if (!error) {
      notes.Count("events with text that is not Unicode, shown as U+FFFD");
    }
  }
  if (!error) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "this object is not valid JSON: ",
      error == simdjson::TAPE_ERROR
          ? "a comma, colon, quote or value is missing or out of place"
          : simdjson::error_message(error)));
}

}  // namespace ringtrace::internal
