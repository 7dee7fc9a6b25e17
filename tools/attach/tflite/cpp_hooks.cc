#include "tools/attach/tflite/cpp_hooks.h"

#include <dlfcn.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tools/attach/by_address.h"
#include "tools/attach/host.h"
#include "tools/attach/pacer.h"
#include "tools/attach/tflite/added_profiler.h"
#include "tools/attach/tflite/names.h"
#include "tools/attach/tflite/run_timer.h"
#include "tools/attach/wrapped.h"

namespace ringtrace::attach::lite {
namespace {

// The inputs of a subgraph whose runs are only timed.
class TimedInputs {
 public:
  // `function` is any of the runtime's. `runner` is null for the first
  // subgraph.
  internal::InputShapes Read(const void* function, const void* interpreter,
                             const void* runner) {
    if (!std::exchange(has_looked_, true)) {
      RuntimeCalls calls;
      if (calls.FindIn(Library(function)).empty()) calls_ = calls.graph;
    }
    if (!calls_) return UnknownInputs();
    TfLiteContext* const context = ContextOf(interpreter, runner);
    // An interpreter may have ended unseen, and left its address to another.
    if (!graph_ || graph_->context() != context)
      graph_.emplace(context, *calls_).ReadPlan();
    return internal::InputShapesOf(*graph_);
  }

 private:
  static TfLiteContext* ContextOf(const void* interpreter, const void* runner) {
    // An interpreter begins with the context of its first subgraph.
    TfLiteContext* const first =
        *static_cast<TfLiteContext* const*>(interpreter);
    if (runner == nullptr) return first;
    // A runner's second word is its subgraph, and each subgraph has its context
    // at the same place.
    const ptrdiff_t place =
        reinterpret_cast<char*>(first) - static_cast<char*>(first->subgraph);
    void* const context = static_cast<char* const*>(runner)[1] + place;
    return static_cast<TfLiteContext*>(context);
  }

  bool has_looked_ = false;
  std::optional<GraphCalls> calls_;  // Only of a version that is known.
  std::optional<Graph> graph_;
};

// It has a profiler or a timer.
struct Interpreter {
  std::optional<AddedProfiler> profiler;
  std::optional<RunTimer> timer;
  TimedInputs inputs;
  std::vector<const void*> runners;
  bool has_own_profiler = false;
  // The program's profiler may begin runs within ours, which would count twice.
  bool may_record_itself = false;
  bool changing_profilers = false;
};

struct Runner {
  const Interpreter& interpreter;
  const void* its_object;  // That of the interpreter.
  RunTimer timer;
  TimedInputs inputs = {};
};

ByAddress<Interpreter> interpreters;
ByAddress<Runner> runners;

// The overloads of the builder's operator() call each other.
struct Build {
  const void* builder;
  const void* attached = nullptr;
};
thread_local Build* build = nullptr;
thread_local uint64_t builds_seen = 0;

template <typename Value>
class Scoped {
 public:
  Scoped(Value& variable, Value value)
      : variable_(variable), old_(std::exchange(variable, value)) {}
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;
  ~Scoped() { variable_ = old_; }

 private:
  Value& variable_;
  Value old_;
};

std::unique_ptr<Interpreter> Forget(const void* object) {
  std::unique_ptr<Interpreter> old = interpreters.Remove(object);
  if (old == nullptr) return old;
  for (const void* runner : old->runners) {
    const Runner* const known = runners.Find(runner);
    if (known != nullptr && &known->interpreter == old.get())
      runners.Remove(runner);
  }
  return old;
}

Interpreter* AddTimed(const void* object, std::string name, std::string why) {
  auto interpreter = std::make_unique<Interpreter>();
  if (PaceAskedFor() == Pace::kNone) why.clear();
  interpreter->timer.emplace(
      std::make_shared<TimedModel>(std::move(name), std::move(why)), "main");
  return interpreters.Add(object, std::move(interpreter));
}

// `function` is any of its runtime's.
void Attach(void* object, const void* function) {
  build->attached = object;
  Forget(object);
  // A builder begins with a pointer into the model. Were that not so in some
  // version, the word would be no address in a model's file, and give no name.
  std::string name = NameOfModelAt(*static_cast<void* const*>(build->builder));
  if (name.empty()) name = kUnnamed;
  RuntimeCalls calls;
  std::string why = calls.FindIn(Library(function));
  // XNNPACK would log an error in each run.
  if (why.empty() && calls.has_delegates(object)) {
    why =
        "a delegate was applied while the interpreter was built; apply it "
        "afterwards, with ModifyGraphWithDelegate";
  }
  if (!why.empty() || PaceAskedFor() == Pace::kNone) {
    AddTimed(object, std::move(name), std::move(why));
    return;
  }
  auto made = std::make_unique<Interpreter>();
  made->has_own_profiler = calls.get_profiler(object) != nullptr;
  made->profiler.emplace(object, calls, std::move(name));
  if (Interpreter* const added = interpreters.Add(object, std::move(made)))
    added->profiler->Join(/*dropped=*/false);
}

// Null if there is no room, or it is being built and is not attached yet.
Interpreter* FindOrAdd(const void* object) noexcept {
  if (build != nullptr && build->attached != object) return nullptr;
  Interpreter* interpreter = interpreters.Find(object);
  if (interpreter == nullptr) {
    Guarded([&] {
      interpreter = AddTimed(object, kUnnamed,
                             "the interpreter was not seen being built");
    });
  }
  return interpreter;
}

template <typename... More>
int OnBuild(int (*real)(void*, void**, More...), void* builder, void** made,
            More... more) {
  if (build != nullptr && build->builder == builder)
    return real(builder, made, more...);
  Build here = {builder};
  const Scoped<Build*> building(build, &here);
  const int status = real(builder, made, more...);
  if (status != kTfLiteOk || made == nullptr || *made == nullptr) return status;
  ++builds_seen;
  if (here.attached != *made)
    Guarded([&] { Attach(*made, reinterpret_cast<const void*>(real)); });
  return status;
}

// The builder's last step, which applies what AddDelegate was given. XNNPACK
// reports its ops only to a profiler that was there before.
int OnApplyDelegates(int (*real)(void*, void*), void* builder, void* object) {
  if (build != nullptr && build->builder == builder)
    Guarded([&] { Attach(object, reinterpret_cast<const void*>(real)); });
  return real(builder, object);
}

// Whether the code of this profiler can call ringtrace.
bool MayBeAdapter(const void* profiler) {
  constexpr char kSymbol[] = "ringtrace_session_create";
  void* found = dlsym(dlopen(nullptr, RTLD_LAZY), kSymbol);
  const void* const table = *static_cast<void* const*>(profiler);
  if (found == nullptr) Library(table).Find(kSymbol, found);
  return found != nullptr;
}

// `change` gives the interpreter `profiler`, which may be null.
template <typename Change>
void OnProfiler(void* object, const void* profiler, bool replaces,
                Change change) {
  Interpreter* const interpreter = FindOrAdd(object);
  // SetProfiler calls AddProfiler.
  if (interpreter == nullptr || interpreter->changing_profilers ||
      (profiler == nullptr && !replaces)) {
    return change();
  }
  const Scoped<bool> changing(interpreter->changing_profilers, true);
  change();
  interpreter->has_own_profiler = profiler != nullptr;
  Guarded([&] {
    // After SetProfiler(nullptr), this also mends the subgraphs, which the
    // runtime leaves pointing to the list that it has freed.
    if (interpreter->profiler) return interpreter->profiler->Join(replaces);
    if (replaces) interpreter->may_record_itself = false;
    if (profiler == nullptr || !MayBeAdapter(profiler)) return;
    interpreter->may_record_itself = true;
    Note(
        "a TensorFlow Lite interpreter that has a profiler, in a program that "
        "uses ringtrace, was left to the program's instrumentation");
  });
}

// A program that has set no profiler must not find one.
void* OnGetProfiler(void* (*real)(void*), void* object) {
  const Interpreter* const known = interpreters.Find(object);
  const bool only_ours =
      known != nullptr && known->profiler && !known->has_own_profiler;
  return only_ours ? nullptr : real(object);
}

void* OnDestroy(void* (*real)(void*), void* object) {
  // Delegates may report to our profiler until the end.
  const std::unique_ptr<Interpreter> old = Forget(object);
  real(object);
  return object;
}

int OnInvoke(int (*real)(void*), void* object) {
  Interpreter* const interpreter = FindOrAdd(object);
  const bool timed = interpreter != nullptr && interpreter->timer &&
                     !interpreter->may_record_itself;
  const TimedRun run(timed ? &*interpreter->timer : nullptr, [&] {
    return interpreter->inputs.Read(reinterpret_cast<const void*>(real), object,
                                    nullptr);
  });
  return real(object);
}

void* OnGetRunner(void* (*real)(void*, const char*), void* object,
                  const char* key) {
  void* const runner = real(object, key);
  Interpreter* const interpreter = FindOrAdd(object);
  if (runner == nullptr || interpreter == nullptr) return runner;
  const Runner* const known = runners.Find(runner);
  if (known != nullptr && &known->interpreter == interpreter) return runner;
  runners.Remove(runner);
  if (!interpreter->timer) return runner;
  Guarded([&] {
    const RunTimer timer(interpreter->timer->model(),
                         key != nullptr ? key : "main");
    interpreter->runners.push_back(runner);
    runners.Add(runner,
                std::make_unique<Runner>(Runner{*interpreter, object, timer}));
  });
  return runner;
}

int OnInvokeRunner(int (*real)(void*), void* object) {
  Runner* const runner = runners.Find(object);
  const bool timed =
      runner != nullptr && !runner->interpreter.may_record_itself;
  const TimedRun run(timed ? &runner->timer : nullptr, [&] {
    return runner->inputs.Read(reinterpret_cast<const void*>(real),
                               runner->its_object, object);
  });
  return real(object);
}

}  // namespace

uint64_t BuildsSeenOnThisThread() { return builds_seen; }

bool HasAddedProfiler(const void* interpreter) {
  const Interpreter* const known = interpreters.Find(interpreter);
  return known != nullptr && known->profiler;
}

}  // namespace ringtrace::attach::lite

namespace lite = ringtrace::attach::lite;

// The hooks for the classes in either namespace.
#define RINGTRACE_TFLITE_HOOKS(prefix)                                        \
  int prefix##build(int (*real)(void*, void**), void* builder, void** made) { \
    return lite::OnBuild(real, builder, made);                                \
  }                                                                           \
  int prefix##build_with_threads(int (*real)(void*, void**, int),             \
                                 void* builder, void** made, int threads) {   \
    return lite::OnBuild(real, builder, made, threads);                       \
  }                                                                           \
  void* prefix##destroy(void* (*real)(void*), void* interpreter) {            \
    return lite::OnDestroy(real, interpreter);                                \
  }                                                                           \
  int prefix##invoke(int (*real)(void*), void* interpreter) {                 \
    return lite::OnInvoke(real, interpreter);                                 \
  }                                                                           \
  void prefix##set_profiler(void (*real)(void*, void*), void* interpreter,    \
                            void* profiler) {                                 \
    lite::OnProfiler(interpreter, profiler, /*replaces=*/true,                \
                     [&] { real(interpreter, profiler); });                   \
  }                                                                           \
  void prefix##set_owned_profiler(void (*real)(void*, void**),                \
                                  void* interpreter, void** profiler) {       \
    lite::OnProfiler(interpreter, *profiler, /*replaces=*/true,               \
                     [&] { real(interpreter, profiler); });                   \
  }                                                                           \
  void prefix##add_profiler(void (*real)(void*, void*), void* interpreter,    \
                            void* profiler) {                                 \
    lite::OnProfiler(interpreter, profiler, /*replaces=*/false,               \
                     [&] { real(interpreter, profiler); });                   \
  }                                                                           \
  void* prefix##get_runner(void* (*real)(void*, const char*),                 \
                           void* interpreter, const char* key) {              \
    return lite::OnGetRunner(real, interpreter, key);                         \
  }                                                                           \
  int prefix##invoke_runner(int (*real)(void*), void* runner) {               \
    return lite::OnInvokeRunner(real, runner);                                \
  }

RINGTRACE_TFLITE_HOOKS(ringtrace_hook_tflite_old_)
RINGTRACE_TFLITE_HOOKS(ringtrace_hook_tflite_new_)

int ringtrace_hook_tflite_apply_delegates(int (*real)(void*, void*),
                                          void* builder, void* interpreter) {
  return lite::OnApplyDelegates(real, builder, interpreter);
}

void ringtrace_hook_tflite_add_owned_profiler(void (*real)(void*, void**),
                                              void* interpreter,
                                              void** profiler) {
  lite::OnProfiler(interpreter, *profiler, /*replaces=*/false,
                   [&] { real(interpreter, profiler); });
}

void* ringtrace_hook_tflite_get_profiler(void* (*real)(void*),
                                         void* interpreter) {
  return lite::OnGetProfiler(real, interpreter);
}
