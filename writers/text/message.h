// Writes a protobuf message whose fields are the values of an enumeration.
//
// Use it in place of protozero's builder. Before protozero 1.8, that opens a
// nested message in a noexcept constructor, which ends the host if there is no
// memory.

#ifndef RINGTRACE_WRITERS_TEXT_MESSAGE_H_
#define RINGTRACE_WRITERS_TEXT_MESSAGE_H_

#include <string>

#include "protozero/pbf_builder.hpp"

namespace ringtrace::internal {

template <typename Field, typename Bytes = std::string>
class Message : public protozero::basic_pbf_builder<Bytes, Field> {
 public:
  using Writer = protozero::basic_pbf_writer<Bytes>;

  explicit Message(Bytes& bytes)
      : protozero::basic_pbf_builder<Bytes, Field>(bytes) {}

  // Nested in `parent`, until it is destroyed.
  template <typename ParentField>
  Message(Writer& parent, ParentField field) {
    Writer::operator=(
        Writer(parent, static_cast<protozero::pbf_tag_type>(field)));
  }
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_TEXT_MESSAGE_H_
