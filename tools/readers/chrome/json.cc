// Reads Chrome JSON, in the dialect that its content shows.

#include <malloc.h>

#include <algorithm>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "tools/readers/chrome/import.h"
#include "tools/readers/chrome/parts.h"
#include "tools/readers/formats.h"
#include "tools/readers/input_text.h"

namespace ringtrace::internal {
namespace {

constexpr size_t kMaxJsonProcesses = 4096;
// Our own timeline gives each session a pid, and each has a subgraph or more.
constexpr size_t kMaxJsonSessions = Catalog::kMaxEntries;

struct ChromeDialect {
  bool (*has)(const ChromeFile& file, const ChromeEvent& event);
  absl::Status (*import)(ChromeImport& import);
};

constexpr ChromeDialect kChromeDialects[] = {
    {IsOwnEvent, ImportOwn},
    {IsOneEvent, ImportOne},
    {IsOnnxRuntimeEvent, ImportOnnxRuntime},
    {IsPyTorchEvent, ImportPyTorch},
    {IsTensorFlowEvent, ImportTensorFlow},
};

absl::Status ImportByDialect(ChromeImport& import) {
  const ChromeFile& file = import.file;
  // Our own file may have no event and still have drops to tell of.
  if (file.other_data.contains("span_cost_ns")) return ImportOwn(import);
  for (const ChromeDialect& dialect : kChromeDialects) {
    for (const ChromeEvent& event : file.events) {
      if (dialect.has(file, event)) return dialect.import(import);
    }
  }
  for (uint32_t i = 0; i < file.events.size(); ++i) {
    import.ProcessOf(file.events[i].pid).AddPlain(i);
  }
  return absl::OkStatus();
}

absl::Status CheckChromeLimits(const ChromeFile& file) {
  const auto too_many = [](const ChromeEvent& event, absl::string_view what,
                           size_t limit) {
    return absl::ResourceExhaustedError(
        absl::StrCat("time ", event.begin_ns / 1000, ": more ", what,
                     " than the limit of ", limit));
  };
  std::vector<bool> counted(file.texts.size());  // By pid.
  size_t sessions = 0;
  size_t pids = 0;
  if (absl::c_any_of(file.events, [&file](const ChromeEvent& event) {
        return IsOwnEvent(file, event);
      })) {
    for (const ChromeEvent& event : file.events) {
      if (!event.has_run || counted[event.pid]) continue;
      counted[event.pid] = true;
      if (++sessions > kMaxJsonSessions) {
        return too_many(event, "sessions", kMaxJsonSessions);
      }
    }
  }
  for (const ChromeEvent& event : file.events) {
    if (counted[event.pid]) continue;
    counted[event.pid] = true;
    if (++pids > kMaxJsonProcesses) {
      return too_many(event, "pids", kMaxJsonProcesses);
    }
  }
  if (file.last_ns <= kLastNs) return absl::OkStatus();
  return absl::OutOfRangeError(absl::StrCat(
      "time ", file.last_ns / 1000, ": more than 146 years after the first"));
}

}  // namespace

bool LooksLikeJson(absl::string_view head) {
  const size_t step = TakeEncoding(head) == TextEncoding::kUtf8 ? 1 : 2;
  // A GraphProfile may start with "\n{" too, but soon has a control character.
  char first = 0;
  for (size_t i = 0; i + step <= std::min<size_t>(head.size(), 1024);
       i += step) {
    const char c = step == 1 || head[i] != 0 ? head[i] : head[i + 1];
    if (c == ' ' || c == '\n' || c == '\r' || c == '\t') continue;
    if (first != 0) return static_cast<uint8_t>(c) >= ' ';
    if (c != '{' && c != '[') return false;
    first = c;
  }
  return true;
}

absl::Status ReadJson(ReadContext& context) {
  FaultCounts& faults = context.trace.faults;
  ChromeFile file;
  absl::Status status = ParseAllParts(context, file);
  if (!status.ok()) return status;
  const FaultCounts before = faults;
  PairChromeEvents(file, context.notes, faults);
  if (file.events.empty()) context.notes.Say("it has no events");

  ChromeImport import = {file, context.notes, {}, {}, {}};
  status = CheckChromeLimits(file);
  if (status.ok()) status = ImportByDialect(import);
  context.trace.has_estimated_ops |= import.has_estimated_ops;
  file.events = {};
  // Their small blocks are of no use to the long lists to come.
  malloc_trim(0);
  for (; status.ok() && !import.processes.empty();
       import.processes.pop_front()) {
    status = import.processes.front().Play(context);
  }
  // Some that the file states, such as unfinished spans, were counted anew.
  for (size_t i = 0; i < FaultCounts::kSize; ++i) {
    const auto fault = static_cast<Fault>(i);
    faults[fault] =
        std::max(faults[fault], before[fault] + import.stated_faults[fault]);
  }
  return status;
}

}  // namespace ringtrace::internal
