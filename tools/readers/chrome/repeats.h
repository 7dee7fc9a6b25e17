// Most events of our own timeline repeat an earlier one in all but their times
// and the number of their run. Comparing their text is several times as fast as
// parsing it.

#ifndef RINGTRACE_TOOLS_READERS_CHROME_REPEATS_H_
#define RINGTRACE_TOOLS_READERS_CHROME_REPEATS_H_

#include <array>
#include <cstddef>
#include <string>

#include "absl/container/node_hash_map.h"
#include "absl/strings/string_view.h"
#include "tools/readers/chrome/file.h"

namespace ringtrace::internal {

class RepeatedEvents {
 public:
  // The values of "ts", "dur" and "run". The last may be empty.
  using Numbers = std::array<absl::string_view, 3>;

  // `event` is all that `json` said. It is not learned unless `numbers` are
  // parts of `json`, in that order.
  void Learn(absl::string_view json, const Numbers& numbers,
             const ChromeEvent& event);

  // If `text` begins with such an event, sets `event` and returns its size.
  // Otherwise 0.
  size_t Match(absl::string_view text, ChromeEvent& event);

 private:
  struct Pattern {
    size_t Match(absl::string_view text, ChromeEvent& found) const;

    // The text around the numbers. Without a run, the last is empty.
    std::array<std::string, 4> pieces;
    ChromeEvent event;
    Pattern* next = nullptr;  // The one that followed it last time.
  };

  void Follow(Pattern& pattern);

  absl::node_hash_map<std::string, Pattern> patterns_;  // By the first piece.
  Pattern* last_ = nullptr;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_READERS_CHROME_REPEATS_H_
