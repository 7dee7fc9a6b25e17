// What the readers of all formats share. To add one, declare its two functions
// here and give it a row in reader.cc.

#ifndef RINGTRACE_TOOLS_READERS_FORMATS_H_
#define RINGTRACE_TOOLS_READERS_FORMATS_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "core/model/sink.h"
#include "core/model/trace.h"
#include "tools/readers/input.h"
#include "tools/readers/read_options.h"

namespace ringtrace::internal {

// What a file had that was skipped or missing.
class Notes {
 public:
  // Adds to the line "WHAT: COUNT". A count of 0 adds nothing.
  void Count(absl::string_view what, uint64_t count = 1);
  // Adds a line that has no count.
  void Say(absl::string_view text) { counts_.emplace(text, 0); }

  const auto& counts() const { return counts_; }

 private:
  std::map<std::string, uint64_t, std::less<>> counts_;
};

// One file being read. ReadTrace puts the path before each note and error, so
// an error reads "byte 12: CAUSE".
struct ReadContext {
  const std::string& path;
  const ReadOptions& options;
  Input& input;  // At position 0.
  Trace& trace;
  // Adds `options.offset_ns` to every time, and holds back kFinal.
  Sink& sink;
  Notes& notes;
};

// `head` is the first kHeadBytes or more of the input, or all of it.
inline constexpr size_t kHeadBytes = 4096;

bool LooksLikeCapture(absl::string_view head);
absl::Status ReadCapture(ReadContext& context);

bool LooksLikeJson(absl::string_view head);
absl::Status ReadJson(ReadContext& context);

bool LooksLikeMediaPipe(absl::string_view head);
absl::Status ReadMediaPipe(ReadContext& context);

// Its tables may come after any amount of other text, so it also reads what
// looks like no format, and then says that it is no trace.
bool LooksLikeBenchmarkLog(absl::string_view head);
absl::Status ReadBenchmarkLog(ReadContext& context);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_READERS_FORMATS_H_
