#include "tools/attach/onnxruntime/options.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#include "tools/attach/host.h"
#include "tools/attach/onnxruntime/lock.h"

namespace ringtrace::attach::onnx {
namespace {

struct Known {
  std::map<const void*, Settings> settings;
  std::vector<StandIn*> stand_ins;
  bool is_incomplete = false;
};

// Under TheLock. Never freed, since other threads may run models at exit.
Known& TheKnown() {
  alignas(Known) static char room[sizeof(Known)];
  static Known* const known = new (room) Known;
  return *known;
}

// Many programs make plain options for each run, and release them without the
// lock. Relaxed: the program orders the uses of one object.
std::atomic<bool> any_settings;

Settings Find(const void* options) {
  const Known& known = TheKnown();
  const auto found = known.settings.find(options);
  Settings settings =
      found != known.settings.end() ? found->second : Settings();
  settings.cannot_be_copied |= known.is_incomplete;
  return settings;
}

}  // namespace

Settings SettingsOf(const void* options) {
  const std::lock_guard lock(TheLock());
  return Find(options);
}

void ChangeSettings(const void* options,
                    const std::function<void(Settings&)>& change) noexcept {
  const std::lock_guard lock(TheLock());
  any_settings.store(true, std::memory_order_relaxed);
  if (!Guarded([&] { change(TheKnown().settings[options]); }))
    TheKnown().is_incomplete = true;
}

void ForgetSettings(const void* options) noexcept {
  if (!any_settings.load(std::memory_order_relaxed)) return;
  const std::lock_guard lock(TheLock());
  TheKnown().settings.erase(options);
  any_settings.store(!TheKnown().settings.empty(), std::memory_order_relaxed);
}

void SetTerminate(const RunOptions* options, bool terminates) noexcept {
  ChangeSettings(options, [options, terminates](Settings& settings) {
    settings.terminates = terminates;
    for (const StandIn* const stand_in : TheKnown().stand_ins) {
      if (stand_in->original_ != options) continue;
      Try(stand_in->table_, terminates ? kSetTerminate : kUnsetTerminate,
          stand_in->copy_);
    }
  });
}

StandIn::~StandIn() {
  if (original_ != nullptr) {
    const std::lock_guard lock(TheLock());
    std::vector<StandIn*>& all = TheKnown().stand_ins;
    all.erase(std::remove(all.begin(), all.end(), this), all.end());
  }
  if (copy_ != nullptr) kReleaseRunOptions.In(table_)(copy_);
}

const RunOptions* StandIn::For(Table table, const RunOptions* options,
                               const char* prefix) noexcept {
  table_ = table;
  bool is_ready = false;
  Guarded([&] {
    is_ready = Try(table, kCreateRunOptions, &copy_) &&
               (options == nullptr || CopyFrom(options)) &&
               Try(table, kEnableRunProfiling, copy_, prefix);
  });
  if (is_ready) return copy_;
  Note(
      "ONNX Runtime's runs have no ops where their RunOptions have a profiler, "
      "an adapter or a stream of the program's own");
  return nullptr;
}

bool StandIn::CopyFrom(const RunOptions* options) {
  const std::lock_guard lock(TheLock());
  const Settings settings = Find(options);
  if (settings.profiles || settings.cannot_be_copied) return false;
  original_ = options;
  TheKnown().stand_ins.push_back(this);
  for (const auto& [key, value] : settings.config) {
    if (!Try(table_, kAddRunConfig, copy_, key.c_str(), value.c_str()))
      return false;
  }
  int level = 0;
  const char* tag = nullptr;
  return Try(table_, kGetVerbosity, options, &level) &&
         Try(table_, kSetVerbosity, copy_, level) &&
         Try(table_, kGetSeverity, options, &level) &&
         Try(table_, kSetSeverity, copy_, level) &&
         Try(table_, kGetTag, options, &tag) &&
         Try(table_, kSetTag, copy_, tag) &&
         (!settings.terminates || Try(table_, kSetTerminate, copy_));
}

}  // namespace ringtrace::attach::onnx
