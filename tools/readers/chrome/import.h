// Gives the events of a Chrome file their meaning. A dialect finds sessions,
// runs and ops in them; what it leaves is read as in any other trace.

#ifndef RINGTRACE_TOOLS_READERS_CHROME_IMPORT_H_
#define RINGTRACE_TOOLS_READERS_CHROME_IMPORT_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "tools/readers/chrome/file.h"
#include "tools/readers/importer.h"

namespace ringtrace::internal {

// The Importer of one pid.
class ChromeProcess : public Importer {
 public:
  ChromeProcess(const ChromeFile& file, TextId pid);

  // The thread that the file calls `tid`. `name` is used if it has none.
  uint32_t ThreadOf(absl::string_view tid, absl::string_view name);
  // Events by their index. A span is a scope until the caller says otherwise.
  FinishedSpan& AddSpan(uint32_t index, uint32_t thread);
  void AddValue(const ChromeEvent& event, absl::string_view name, bool builtin);
  // Adds an event as what any viewer takes it for.
  void AddPlain(uint32_t index);
  // Likewise for a span, under another name.
  void AddScope(uint32_t index, absl::string_view name);
  uint32_t NameOf(TextId text);

 private:
  uint32_t PlainThreadOf(const ChromeEvent& event);

  const ChromeFile& file_;
  absl::flat_hash_map<std::string, uint32_t> threads_by_tid_;
  absl::flat_hash_map<TextId, uint32_t> plain_threads_;
  absl::flat_hash_map<TextId, uint32_t> names_;
  uint32_t made_up_tids_ = 0;
};

struct ChromeImport {
  ChromeProcess& ProcessOf(TextId pid);

  const ChromeFile& file;
  Notes& notes;
  std::deque<ChromeProcess> processes;
  absl::flat_hash_map<TextId, ChromeProcess*> by_pid;
  // What the file says went wrong while it was recorded.
  FaultCounts stated_faults;
  bool has_estimated_ops = false;
};

// Comparing with a std::string would be a call for each of millions of events.
template <size_t N>
bool InCategory(const ChromeFile& file, const ChromeEvent& event,
                const char (&name)[N]) {
  const std::string& category = file.texts[event.category];
  return category.size() == N - 1 &&
         std::memcmp(category.data(), name, N - 1) == 0;
}

// A file is in a dialect if any one event is.
bool IsOwnEvent(const ChromeFile& file, const ChromeEvent& event);
absl::Status ImportOwn(ChromeImport& import);

bool IsOneEvent(const ChromeFile& file, const ChromeEvent& event);
absl::Status ImportOne(ChromeImport& import);

bool IsOnnxRuntimeEvent(const ChromeFile& file, const ChromeEvent& event);
absl::Status ImportOnnxRuntime(ChromeImport& import);

bool IsPyTorchEvent(const ChromeFile& file, const ChromeEvent& event);
absl::Status ImportPyTorch(ChromeImport& import);

bool IsTensorFlowEvent(const ChromeFile& file, const ChromeEvent& event);
absl::Status ImportTensorFlow(ChromeImport& import);

// Splits "$6 Conv2D (+2)", ONE's "$6 Conv2D (3)" if `counted`, or "@6 Conv2D".
// Leaves the name in `label`. False if it has no index.
bool ParseOpLabel(absl::string_view& label, bool counted, uint32_t& index,
                  uint32_t& fused);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_READERS_CHROME_IMPORT_H_
