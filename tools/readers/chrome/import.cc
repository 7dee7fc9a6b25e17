#include "tools/readers/chrome/import.h"

#include <cstring>

#include "tools/readers/decimal.h"

namespace ringtrace::internal {
namespace {

// Higher ids are kept for side tracks by the writers. Those that stand for a
// text count down from here.
constexpr uint32_t kLastImportedId = (1U << 30) - 1;

}  // namespace

ChromeProcess::ChromeProcess(const ChromeFile& file, TextId pid) : file_(file) {
  const auto number = ParseWhole(file.texts[pid], kLastImportedId);
  const auto name = file.process_names.find(pid);
  process().pid = static_cast<uint32_t>(number.value_or(0));
  if (name != file.process_names.end()) {
    process().name = name->second;
  } else if (!number) {
    process().name = file.texts[pid];
  }
}

uint32_t ChromeProcess::ThreadOf(absl::string_view tid,
                                 absl::string_view name) {
  const auto known = threads_by_tid_.find(tid);
  if (known != threads_by_tid_.end()) {
    NameThread(known->second, name);
    return known->second;
  }
  const auto number = ParseWhole(tid, kLastImportedId);
  const uint32_t thread = number
                              ? AddThread(static_cast<uint32_t>(*number), name)
                              : AddThread(kLastImportedId - made_up_tids_++,
                                          name.empty() ? tid : name);
  threads_by_tid_[tid] = thread;
  return thread;
}

FinishedSpan& ChromeProcess::AddSpan(uint32_t index, uint32_t thread) {
  const ChromeEvent& event = file_.events[index];
  FinishedSpan& span = spans().emplace_back();
  span.begin_ns = event.begin_ns;
  span.end_ns = event.end_ns;
  span.thread = thread;
  span.source = index;
  span.instant = event.type == ChromeEvent::Type::kInstant;
  if (!span.instant) span.ending = event.ending;
  if (event.type == ChromeEvent::Type::kAsyncSpan) {
    span.placement = Placement::kDetached;
  }
  return span;
}

void ChromeProcess::AddValue(const ChromeEvent& event, absl::string_view name,
                             bool builtin) {
  ImportedCounter counter = {event.begin_ns, AddName(name), builtin,
                             static_cast<int64_t>(event.number)};
  if (event.type == ChromeEvent::Type::kReal) {
    std::memcpy(&counter.value.emplace<double>(), &event.number,
                sizeof(double));
  }
  AddCounter(counter);
}

void ChromeProcess::AddPlain(uint32_t index) {
  const ChromeEvent& event = file_.events[index];
  if (event.is_counter()) {
    return AddValue(event, file_.texts[event.name], false);
  }
  AddSpan(index, PlainThreadOf(event)).id = NameOf(event.name);
}

void ChromeProcess::AddScope(uint32_t index, absl::string_view name) {
  AddSpan(index, PlainThreadOf(file_.events[index])).id = AddName(name);
}

uint32_t ChromeProcess::PlainThreadOf(const ChromeEvent& event) {
  const auto [thread, is_new] = plain_threads_.try_emplace(event.tid);
  if (is_new) {
    const auto name = file_.thread_names.find({event.pid, event.tid});
    thread->second =
        ThreadOf(file_.texts[event.tid],
                 name == file_.thread_names.end() ? "" : name->second);
  }
  return thread->second;
}

uint32_t ChromeProcess::NameOf(TextId text) {
  uint32_t& id = names_[text];
  if (id == kNoId) id = AddName(file_.texts[text]);
  return id;
}

ChromeProcess& ChromeImport::ProcessOf(TextId pid) {
  ChromeProcess*& process = by_pid[pid];
  if (process == nullptr) process = &processes.emplace_back(file, pid);
  return *process;
}

bool ParseOpLabel(absl::string_view& label, bool counted, uint32_t& index,
                  uint32_t& fused) {
  fused = 1;
  if (ConsumeNumber(label, "@", index, " ")) return true;
  if (!ConsumeNumber(label, "$", index, " ")) return false;
  absl::string_view name = label;
  uint32_t number = 0;
  if (ConsumeLastNumber(name, counted ? " (" : " (+", number, ")") &&
      number + (counted ? 0 : 1) > 1) {
    fused = number + (counted ? 0 : 1);
    label = name;
  }
  return true;
}

}  // namespace ringtrace::internal
