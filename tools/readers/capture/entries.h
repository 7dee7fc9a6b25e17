// Parses the entries of a capture's chunk. All of these throw a
// protozero::exception if the bytes are malformed.

#ifndef RINGTRACE_TOOLS_READERS_CAPTURE_ENTRIES_H_
#define RINGTRACE_TOOLS_READERS_CAPTURE_ENTRIES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/strings/string_view.h"
#include "core/record/layout.h"
#include "protozero/pbf_reader.hpp"
#include "writers/capture/format.h"

namespace ringtrace::internal::capture {

// Calls `visit(field, number, bytes)` for each field that is a varint or bytes.
template <typename Field, typename Visit>
void ForEachField(absl::string_view message, Visit visit) {
  protozero::pbf_reader reader(message.data(), message.size());
  while (reader.next()) {
    const auto field = static_cast<Field>(reader.tag());
    if (reader.wire_type() == protozero::pbf_wire_type::varint) {
      visit(field, reader.get_uint64(), absl::string_view(""));
    } else if (reader.wire_type() ==
               protozero::pbf_wire_type::length_delimited) {
      const protozero::data_view view = reader.get_view();
      visit(field, uint64_t{0}, absl::string_view(view.data(), view.size()));
    } else {
      reader.skip();
    }
  }
}

ProcessInfo ParseStart(absl::string_view message, uint64_t& warmup);
// Nothing if its type is of a later release.
std::optional<Definition> ParseDefinition(absl::string_view message);
Sweep ParseSweep(absl::string_view message, SweepNumbers& last);
// Replaces `records`, and returns their ring.
uint64_t ParseRecords(absl::string_view packed, Predictor& predictor,
                      std::vector<Record>& records);

}  // namespace ringtrace::internal::capture

#endif  // RINGTRACE_TOOLS_READERS_CAPTURE_ENTRIES_H_
