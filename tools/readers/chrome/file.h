// The events of a Chrome JSON file, before any dialect gives them a meaning.

#ifndef RINGTRACE_TOOLS_READERS_CHROME_FILE_H_
#define RINGTRACE_TOOLS_READERS_CHROME_FILE_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "core/model/events.h"
#include "core/model/span_series.h"
#include "core/model/timebase.h"
#include "tools/readers/formats.h"

namespace ringtrace::internal {

// All events are held, since they may come in any order.
inline constexpr size_t kMaxJsonEvents =
    sizeof(void*) >= 8 ? 32'000'000 : 4'000'000;
inline constexpr size_t kMaxJsonNames = 1'000'000;
// Distinct pids and tids that are numbers. In our own timeline each event may
// have a track of its own, at 160 bytes or more for the two, and by default
// 1 GiB of it is kept.
inline constexpr size_t kMaxJsonIds = 8'000'000;
inline constexpr size_t kMaxJsonTextBytes = size_t{16} << 10;

// An index into ChromeFile::texts; 0 is the empty text.
using TextId = uint32_t;

// The args that repeat from event to event.
struct ChromeArgs {
  std::optional<uint32_t> session;
  std::optional<uint32_t> subgraph;
  std::optional<uint32_t> thread;
  std::optional<uint32_t> node_index;
  uint64_t items = 0;
  Detail detail = Detail::kFull;
  OpDetails op;
};

struct ChromeEvent {
  enum class Type : uint8_t {
    kSpan,
    kAsyncSpan,
    kInstant,
    kInteger,  // Counters.
    kReal,
    // PairChromeEvents turns the rest into spans.
    kBegin,
    kEnd,
    kAsyncBegin,
    kAsyncEnd,
  };

  bool is_counter() const {
    return type == Type::kInteger || type == Type::kReal;
  }

  // How many of the spans that it stands for `test` holds for, which gets a
  // begin and an end.
  template <typename Test>
  uint64_t CountSpans(Test test) const {
    if (series == nullptr) return test(begin_ns, end_ns) ? 1 : 0;
    uint64_t count = 0;
    SpanSeries::Item span;
    for (SpanSeries::Reader reader(*series, begin_ns); reader.Next(span);) {
      if (test(span.begin_ns, span.end_ns)) ++count;
    }
    return count;
  }

  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  // The bits of a counter's value, a hash of an async id, the arg "run", or the
  // arg "correlation", which a kernel shares with its launch.
  uint64_t number = 0;
  TextId name = 0;
  TextId category = 0;
  TextId pid = 0;
  TextId tid = 0;
  uint32_t args = 0;  // An index into ChromeFile::args; 0 for none.
  Type type = Type::kSpan;
  Ending ending = Ending::kEnded;
  bool has_run = false;  // The args have a session, a subgraph and a run.
  bool warmup = false;
  // If not null, it stands for these, and is the first of them but for its end.
  // Their ids index ChromeFile::members. Only our own timeline has any.
  SpanSeries* series = nullptr;
};

struct ChromeFile {
  std::deque<ChromeEvent> events;  // In the order of the file.
  std::deque<SpanSeries> series;
  std::deque<ChromeEvent> members;  // One for each pid, name and args in those.
  size_t all_events = 0;            // With each that is in a series.
  std::deque<std::string> texts = {""};
  size_t ids = 0;  // How many of `texts` are pids and tids that are numbers.
  std::deque<ChromeArgs> args = {{}};
  absl::flat_hash_map<TextId, std::string> process_names;
  absl::flat_hash_map<std::pair<TextId, TextId>, std::string> thread_names;
  std::optional<TextId> first_pid;  // Its process_sort_index is 0.
  absl::flat_hash_map<std::string, std::string> other_data;
  int64_t last_ns = 0;
  // Where in `events` each part of our own timeline starts that was read
  // without the part before it.
  std::vector<size_t> resumptions;
};

// Adds to what `file` holds.
absl::Status ParseChromeFile(ReadContext& context, ChromeFile& file);

// Leaves only spans, instants and counters, none of them before time 0. Async
// spans that overlap others of their id get a made-up tid, on which they nest.
void PairChromeEvents(ChromeFile& file, Notes& notes, FaultCounts& faults);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_READERS_CHROME_FILE_H_
