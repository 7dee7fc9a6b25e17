// A program gets all of ONNX Runtime's functions from one table. We hand it a
// copy, with some entries of our own.

#include <link.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <new>
#include <string>

#include "tools/attach/host.h"
#include "tools/attach/onnxruntime/abi.h"
#include "tools/attach/onnxruntime/inputs.h"
#include "tools/attach/onnxruntime/lock.h"
#include "tools/attach/onnxruntime/options.h"
#include "tools/attach/onnxruntime/sessions.h"
#include "tools/attach/wrapped.h"

namespace ringtrace::attach::onnx {
namespace {

constexpr size_t kMaxEntries = 2048;  // Release 1.26 has about 420.
constexpr int kMaxRuntimes = 4;

// The size of the table is not published, but it ends within its segment.
size_t EntriesToCopy(Table table) {
  struct Search {
    uintptr_t address;
    size_t bytes;
  } search = {reinterpret_cast<uintptr_t>(table), 0};
  const auto visit = [](dl_phdr_info* info, size_t, void* data) {
    Search& so_far = *static_cast<Search*>(data);
    for (int i = 0; i < info->dlpi_phnum; ++i) {
      const ElfW(Phdr)& segment = info->dlpi_phdr[i];
      const uintptr_t offset =
          so_far.address - (info->dlpi_addr + segment.p_vaddr);
      if (segment.p_type == PT_LOAD && offset < segment.p_memsz)
        so_far.bytes = segment.p_memsz - offset;
    }
    return so_far.bytes > 0 ? 1 : 0;
  };
  dl_iterate_phdr(visit, &search);
  return std::min(search.bytes / sizeof(void*), kMaxEntries);
}

// A run that goes on after RunAsync has returned.
struct AsyncRun {
  static void Finish(void* data, void** outputs, size_t count, Error* error) {
    auto* const run = static_cast<AsyncRun*>(data);
    const Done its_done = run->done;
    void* const its_data = run->data;
    run->recorder.Returned(error);
    delete run;  // First, because the callback may release the session.
    its_done(its_data, outputs, count, error);
  }

  RunRecorder recorder;
  Done done;
  void* data;
};

// The functions take no context, so each copy of the runtime in a process gets
// its own set, by `kNumber`.
template <int kNumber>
class Hooks {
 public:
  // Under TheLock. Null if all sets are in use.
  static const ApiBase* For(const ApiBase* real, Table table, size_t entries) {
    if (real_ == nullptr) Install(real, table, entries);
    if (real_ == real) return &base_;
    if constexpr (kNumber + 1 < kMaxRuntimes) {
      return Hooks<kNumber + 1>::For(real, table, entries);
    }
    return nullptr;
  }

 private:
  static void Install(const ApiBase* real, Table table, size_t entries) {
    real_ = real;
    runtime_ = {table, real->release(), MinorOf(real->release())};
    base_ = {GetTable, real->release};
    std::copy_n(table, entries, table_);

    Set(kCreateFromFile, CreateFromFile);
    Set(kCreateFromBytes, CreateFromBytes);
    Set(kCreateFromFileAndWeights, CreateFromFileAndWeights);
    Set(kCreateFromBytesAndWeights, CreateFromBytesAndWeights);
    Set(kReleaseSession, ReleaseSession);
    Set(kReleaseEnv, ReleaseEnv);
    Set(kEndProfiling, EndProfiling);
    Set(kProfilingStart, ProfilingStart);

    Set(kRun, Run);
    Set(kRunWithBinding, RunWithBinding);
    Set(kRunAsync, RunAsync);
    Set(kBindInput, BindInput);
    Set(kReleaseBinding, ReleaseBinding);

    Set(kEnableProfiling, SetProfiles<kEnableProfiling, true>);
    Set(kDisableProfiling, SetProfiles<kDisableProfiling, false>);
    Set(kCloneSessionOptions, CloneSessionOptions);
    Set(kReleaseSessionOptions, ReleaseOptions<kReleaseSessionOptions>);
    // The runtime's own copy of the options leaves these out.
    Set(kAddCustomOps, SetUncopyable<kAddCustomOps>);
    Set(kLoadCustomOps, SetUncopyable<kLoadCustomOps>);
    Set(kLoadCustomOpsV2, SetUncopyable<kLoadCustomOpsV2>);
    Set(kCallForCustomOps, SetUncopyable<kCallForCustomOps>);
    Set(kEnableExtensionOps, SetUncopyable<kEnableExtensionOps>);

    if (runtime_.minor < kEnableRunProfiling.since) return;
    Set(kEnableRunProfiling, SetProfiles<kEnableRunProfiling, true>);
    Set(kDisableRunProfiling, SetProfiles<kDisableRunProfiling, false>);
    Set(kSetTerminate, Terminate<kSetTerminate, true>);
    Set(kUnsetTerminate, Terminate<kUnsetTerminate, false>);
    Set(kAddRunConfig, AddRunConfig);
    Set(kAddLoraAdapter, SetUncopyable<kAddLoraAdapter>);
    Set(kSetStream, SetUncopyable<kSetStream>);
    Set(kReleaseRunOptions, ReleaseOptions<kReleaseRunOptions>);
  }

  template <typename Signature>
  static void Set(Entry<Signature> entry,
                  typename Entry<Signature>::Function* hook) {
    if (runtime_.minor >= entry.since)
      table_[entry.index] = reinterpret_cast<void*>(hook);
  }

  template <typename Signature>
  static Signature* Real(Entry<Signature> entry) {
    return entry.In(runtime_.table);
  }

  static Table GetTable(uint32_t version) {
    const Table table = real_->table(version);
    return table == runtime_.table ? table_ : table;
  }

  static Error* CreateFromFile(const Env* env, const char* path,
                               const SessionOptions* options,
                               OrtSession** made) {
    return CreateSession(runtime_, env, path, options, made, [&](auto* used) {
      return Real(kCreateFromFile)(env, path, used, made);
    });
  }

  static Error* CreateFromBytes(const Env* env, const void* bytes, size_t size,
                                const SessionOptions* options,
                                OrtSession** made) {
    return CreateSession(
        runtime_, env, nullptr, options, made, [&](auto* used) {
          return Real(kCreateFromBytes)(env, bytes, size, used, made);
        });
  }

  static Error* CreateFromFileAndWeights(const Env* env, const char* path,
                                         const SessionOptions* options,
                                         void* weights, OrtSession** made) {
    return CreateSession(runtime_, env, path, options, made, [&](auto* used) {
      return Real(kCreateFromFileAndWeights)(env, path, used, weights, made);
    });
  }

  static Error* CreateFromBytesAndWeights(const Env* env, const void* bytes,
                                          size_t size,
                                          const SessionOptions* options,
                                          void* weights, OrtSession** made) {
    return CreateSession(runtime_, env, nullptr, options, made,
                         [&](auto* used) {
                           return Real(kCreateFromBytesAndWeights)(
                               env, bytes, size, used, weights, made);
                         });
  }

  static void ReleaseSession(OrtSession* session) {
    Detach(session);
    Real(kReleaseSession)(session);
  }

  // A session that is never released cannot be used after this.
  static void ReleaseEnv(Env* env) {
    EndWindowsOf(env);
    Real(kReleaseEnv)(env);
  }

  static bool HasOurProfiler(const OrtSession* session) {
    const Attached* const attached = Find(session);
    return attached != nullptr && attached->model.had_window();
  }

  // These two answer as for a session without a profiler.
  static Error* EndProfiling(OrtSession* session, Allocator* allocator,
                             char** path) {
    if (!HasOurProfiler(session))
      return Real(kEndProfiling)(session, allocator, path);
    *path = static_cast<char*>(allocator->allocate(allocator, 1));
    if (*path != nullptr) **path = '\0';
    return nullptr;
  }

  static Error* ProfilingStart(const OrtSession* session, uint64_t* ns) {
    if (!HasOurProfiler(session)) return Real(kProfilingStart)(session, ns);
    *ns = 0;
    return nullptr;
  }

  template <typename... Outputs>
  static Error* Run(OrtSession* session, const RunOptions* options, Names names,
                    Values inputs, size_t count, Outputs... outputs) {
    RunRecorder run(Find(session), options, Model::Kind::kSync, names, inputs,
                    count);
    return run.Returned(
        Real(kRun)(session, run.options(), names, inputs, count, outputs...));
  }

  static Error* RunWithBinding(OrtSession* session, const RunOptions* options,
                               const void* binding) {
    RunRecorder run(Find(session), options, Model::Kind::kSync, binding);
    return run.Returned(Real(kRunWithBinding)(session, run.options(), binding));
  }

  static Error* BindInput(void* binding, const char* name, const void* value) {
    Error* const error = Real(kBindInput)(binding, name, value);
    if (error == nullptr) Bound(runtime_, binding, name, value);
    return error;
  }

  static void ReleaseBinding(void* binding) {
    ForgetBound(binding);
    Real(kReleaseBinding)(binding);
  }

  static Error* RunAsync(OrtSession* session, const RunOptions* options,
                         Names input_names, Values inputs, size_t input_count,
                         Names output_names, size_t output_count,
                         void** outputs, Done done, void* data) {
    auto* const run = new (std::nothrow)
        AsyncRun{{Find(session), options, Model::Kind::kAsync, input_names,
                  inputs, input_count},
                 done,
                 data};
    Error* const error = Real(kRunAsync)(
        session, options, input_names, inputs, input_count, output_names,
        output_count, outputs, run != nullptr ? AsyncRun::Finish : done,
        run != nullptr ? run : data);
    if (error != nullptr) delete run;  // There will be no callback.
    return error;
  }

  template <const auto& kEntry, bool kOn, typename Options, typename... Rest>
  static Error* SetProfiles(Options* options, Rest... rest) {
    ChangeSettings(options, [](Settings& its) { its.profiles = kOn; });
    return Real(kEntry)(options, rest...);
  }

  template <const auto& kEntry, typename Result, typename Options,
            typename... Rest>
  static Result SetUncopyable(Options* options, Rest... rest) {
    ChangeSettings(options, [](Settings& its) { its.cannot_be_copied = true; });
    return Real(kEntry)(options, rest...);
  }

  template <const auto& kEntry, bool kOn>
  static Error* Terminate(RunOptions* options) {
    SetTerminate(options, kOn);
    return Real(kEntry)(options);
  }

  static Error* AddRunConfig(RunOptions* options, const char* key,
                             const char* value) {
    Error* const error = Real(kAddRunConfig)(options, key, value);
    if (error == nullptr)
      ChangeSettings(options, [&](Settings& its) { its.config[key] = value; });
    return error;
  }

  static Error* CloneSessionOptions(const SessionOptions* options,
                                    SessionOptions** copy) {
    Error* const error = Real(kCloneSessionOptions)(options, copy);
    if (error != nullptr) return error;
    Guarded([&] {
      const Settings settings = SettingsOf(options);
      ChangeSettings(*copy, [&settings](Settings& its) { its = settings; });
    });
    return nullptr;
  }

  template <const auto& kEntry, typename Options>
  static void ReleaseOptions(Options* options) {
    ForgetSettings(options);
    Real(kEntry)(options);
  }

  static inline const ApiBase* real_;
  static inline Runtime runtime_;
  static inline ApiBase base_;
  static inline void* table_[kMaxEntries];
};

const ApiBase* Wrap(const ApiBase* real) {
  const int minor = MinorOf(real->release());
  // Every version of the interface is the same table.
  const Table table = minor > 0 ? real->table(1) : nullptr;
  const size_t entries = table != nullptr ? EntriesToCopy(table) : 0;
  if (entries == 0) {
    Note("a release of ONNX Runtime that is not 1.x was not profiled");
    return real;
  }
  const std::lock_guard lock(TheLock());
  if (const ApiBase* const ours = Hooks<0>::For(real, table, entries))
    return ours;
  Note("more than four copies of ONNX Runtime: the others were not profiled");
  return real;
}

}  // namespace
}  // namespace ringtrace::attach::onnx

const void* ringtrace_hook_onnx_api_base(const void* (*real)()) {
  using ringtrace::attach::onnx::ApiBase;
  // Some programs ask before every call. Pairs with the release store below.
  static std::atomic<const void* (*)()> first_real;
  static const ApiBase* first;
  if (first_real.load(std::memory_order_acquire) == real) return first;
  const ApiBase* const base =
      ringtrace::attach::onnx::Wrap(static_cast<const ApiBase*>(real()));
  const std::lock_guard lock(ringtrace::attach::onnx::TheLock());
  if (first == nullptr) {
    first = base;
    first_real.store(real, std::memory_order_release);
  }
  return base;
}
