// Adds events to a ChromeFile. The ops and scopes of our own timeline that
// follow each other on a track become one event with a series.

#ifndef RINGTRACE_TOOLS_READERS_CHROME_EVENT_LIST_H_
#define RINGTRACE_TOOLS_READERS_CHROME_EVENT_LIST_H_

#include <cstddef>
#include <cstdint>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "tools/readers/chrome/file.h"

namespace ringtrace::internal {

class EventList {
 public:
  explicit EventList(ChromeFile& file) : file_(file) {}

  void Add(const ChromeEvent& event);

 private:
  struct Track {
    size_t last = 0;  // Its index among the events.
    // It follows one that is alike. So it holds no earlier event, and does not
    // begin with its run.
    bool may_grow = false;
  };

  bool Follows(const ChromeEvent& event, const ChromeEvent& last) const;
  void AddToSeries(const ChromeEvent& event, int64_t pause_ns,
                   SpanSeries& series);

  ChromeFile& file_;
  absl::flat_hash_map<TextId, Track> tracks_;  // By tid.
  // By pid. A device's op means something else once its run has come.
  absl::flat_hash_map<TextId, size_t> last_runs_;
  absl::flat_hash_map<std::tuple<TextId, TextId, uint32_t>, uint32_t> members_;
  bool is_own_ = false;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_READERS_CHROME_EVENT_LIST_H_
