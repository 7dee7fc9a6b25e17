// Protobuf fields through protozero, with errors that say where and why.

#ifndef RINGTRACE_TOOLS_READERS_MEDIAPIPE_WIRE_H_
#define RINGTRACE_TOOLS_READERS_MEDIAPIPE_WIRE_H_

#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "protozero/pbf_reader.hpp"

namespace ringtrace::internal {

// Thrown, as protozero's own errors are, and caught before the reader returns.
struct WireError {
  const char* at;
  std::string cause;
  bool cut = false;  // The bytes end too early.
};

struct WireField {
  using Type = protozero::pbf_wire_type;

  int64_t Integer() const {
    Expect(Type::varint, "a number");
    return integer;
  }
  absl::string_view Bytes() const {
    Expect(Type::length_delimited, "a string or a message");
    return bytes;
  }
  void Expect(Type expected, absl::string_view what) const {
    if (type == expected) return;
    throw WireError{at, absl::StrCat("field ", number, " must be ", what)};
  }

  const char* at = nullptr;
  uint32_t number = 0;
  Type type = Type::varint;
  int64_t integer = 0;
  absl::string_view bytes = {};
};

class WireReader {
 public:
  explicit WireReader(absl::string_view message)
      : reader_(message.data(), message.size()) {}

  // False at the end of the message.
  bool Next(WireField& field) {
    field = {reader_.data().data()};
    try {
      if (!reader_.next()) return false;
      field.number = reader_.tag();
      field.type = reader_.wire_type();
      if (field.type == WireField::Type::varint) {
        field.integer = reader_.get_int64();
      } else if (field.type == WireField::Type::length_delimited) {
        const protozero::data_view view = reader_.get_view();
        field.bytes = {view.data(), view.size()};
      } else {
        reader_.skip();
      }
      return true;
    } catch (const protozero::end_of_buffer_exception&) {
      throw WireError{field.at, "a field runs past the end", true};
    } catch (const protozero::varint_too_long_exception&) {
      throw WireError{field.at, "a number is longer than 64 bits"};
    } catch (const protozero::exception&) {
      throw WireError{field.at, "no protobuf field begins here"};
    }
  }

 private:
  protozero::pbf_reader reader_;
};

template <typename Visit>
void ForEachField(absl::string_view message, Visit visit) {
  WireReader reader(message);
  for (WireField field; reader.Next(field);) visit(field);
}

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_READERS_MEDIAPIPE_WIRE_H_
