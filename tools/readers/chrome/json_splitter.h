// Cuts a Chrome JSON file into its events without holding the whole of it.
// simdjson takes only whole, well-formed documents, which traces often are not.

#ifndef RINGTRACE_TOOLS_READERS_CHROME_JSON_SPLITTER_H_
#define RINGTRACE_TOOLS_READERS_CHROME_JSON_SPLITTER_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "tools/readers/formats.h"

namespace ringtrace::internal {

inline constexpr uint64_t kMaxJsonBytes = uint64_t{4} << 30;
inline constexpr size_t kMaxJsonEventBytes = size_t{16} << 20;
inline constexpr size_t kMaxJsonDepth = 256;

// Gets the text of one object, in UTF-8 and without trailing commas, and may
// change it. Its error needs no position.
using JsonHandler = absl::FunctionRef<absl::Status(std::string& object)>;

// Gets the text from the start of an event on, which may end too early. Returns
// the size of the event if it has taken that, and otherwise 0.
using JsonShortcut = absl::FunctionRef<size_t(absl::string_view text)>;

// Calls `on_event` for each event that `shortcut` leaves, and `on_other_data`
// for the "otherData" of the file. One that is cut short gives its whole
// events, and a note.
absl::Status SplitJson(ReadContext& context, JsonShortcut shortcut,
                       JsonHandler on_event, JsonHandler on_other_data);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_READERS_CHROME_JSON_SPLITTER_H_
