// The library that `ringtrace record` preloads. It only forwards calls, and
// loads the hooks at the first. So a process without a runtime pays next to
// nothing, and one with a runtime has chosen its own C++ library by then.

#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "tools/attach/notes.h"
#include "tools/attach/wrapped.h"

namespace ringtrace::attach {
namespace {

// A loaded file. They are numbered in the order of loading.
struct Object {
  int number = -1;
  uintptr_t begin = 0;
  uintptr_t end = 0;
  char path[PATH_MAX] = {};
};

// The first for which `wanted(number, begin, end)` holds. Its number is -1 if
// there is none.
template <typename Wanted>
Object FindObject(Wanted wanted) {
  struct Search {
    Wanted& wanted;
    int seen;
    Object found;
  } search = {wanted, 0, {}};
  const auto visit = [](dl_phdr_info* info, size_t, void* data) {
    Search& so_far = *static_cast<Search*>(data);
    uintptr_t begin = UINTPTR_MAX;
    uintptr_t end = 0;
    for (int i = 0; i < info->dlpi_phnum; ++i) {
      const ElfW(Phdr)& segment = info->dlpi_phdr[i];
      if (segment.p_type != PT_LOAD) continue;
      if (end == 0) begin = info->dlpi_addr + segment.p_vaddr;
      end = info->dlpi_addr + segment.p_vaddr + segment.p_memsz;
    }
    const int number = so_far.seen++;
    if (!so_far.wanted(number, begin, end)) return 0;
    so_far.found = {number, begin, end};
    static_cast<void>(
        std::snprintf(so_far.found.path, PATH_MAX, "%s", info->dlpi_name));
    return 1;
  };
  dl_iterate_phdr(visit, &search);
  return search.found;
}

Object ObjectAt(const void* pointer) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  return FindObject([address](int, uintptr_t begin, uintptr_t end) {
    return begin <= address && address < end;
  });
}

int NumberAt(const void* pointer) { return ObjectAt(pointer).number; }

std::atomic<void*> hooks;  // Null if they may not be used.
std::atomic<bool> hooks_were_tried;

void* LoadHooks() {
  char path[PATH_MAX + 32];
  if (realpath(ObjectAt(&hooks).path, path) == nullptr) return nullptr;
  std::strcpy(std::strrchr(path, '/'), "/libringtrace_attach.so");
  void* const library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    WriteNote("a runtime was not profiled: ", dlerror());
    return nullptr;
  }
  const auto may_hook =
      reinterpret_cast<int (*)()>(dlsym(library, "ringtrace_attach_is_wanted"));
  return may_hook != nullptr && may_hook() != 0 ? library : nullptr;
}

// Threads that race here each load them. None may wait for another, since a
// library's constructor comes here with the loader's lock held.
void* Hooks() {
  if (!hooks_were_tried) {
    if (void* const library = LoadHooks()) hooks = library;
    hooks_were_tried = true;
  }
  return hooks;
}

// Counts the program's calls of dlclose. Relaxed: the program orders one before
// the calls of the library that it loads next.
std::atomic<unsigned> closes;

int RealClose(void* handle) {
  return reinterpret_cast<int (*)(void*)>(dlsym(RTLD_NEXT, "dlclose"))(handle);
}

// In `object` or the libraries that it needs, but never our own.
void* DefinitionFor(const Object& object, const char* symbol) {
  void* const handle = object.path[0] != '\0'
                           ? dlopen(object.path, RTLD_LAZY | RTLD_NOLOAD)
                           : nullptr;
  if (handle == nullptr) return nullptr;
  void* const found = dlsym(handle, symbol);
  RealClose(handle);
  return NumberAt(found) != NumberAt(&hooks) ? found : nullptr;
}

// What the loader would have bound `caller` to. Plugins may each have their own
// copy of a runtime, which RTLD_NEXT does not see.
void* FindReal(const Object& caller, const char* symbol) {
  void* const global = dlsym(RTLD_NEXT, symbol);
  void* real = DefinitionFor(caller, symbol);
  if (global != nullptr &&
      (real == nullptr || NumberAt(global) < caller.number)) {
    real = global;
  }
  // After a tail call, the address to return to is not the caller's.
  for (int next = 0; real == nullptr; ++next) {
    const Object any = FindObject(
        [next](int number, uintptr_t, uintptr_t) { return number == next; });
    if (any.number < 0) return nullptr;
    real = DefinitionFor(any, symbol);
  }
  // We keep pointers into it, so it must stay.
  dlopen(ObjectAt(real).path, RTLD_LAZY | RTLD_NOLOAD);
  return real;
}

// Where the calls of one function go. All zeros at first.
class Routes {
 public:
  struct Route {
    void* real;  // Null if the program only guessed that there is a runtime.
    void* hook;  // May be null.
  };

  Route For(const void* caller, const char* symbol, const char* hook) {
    const auto address = reinterpret_cast<uintptr_t>(caller);
    for (Known& known : known_) {
      // Pairs with the release store in Find.
      if (address < known.end.load(std::memory_order_acquire) &&
          address >= known.begin) {
        // Another plugin may have taken the place of one that was closed.
        return known.checked_at.load(std::memory_order_relaxed) ==
                       closes.load(std::memory_order_relaxed)
                   ? known.route
                   : Find(caller, symbol, hook, &known);
      }
    }
    return Find(caller, symbol, hook, nullptr);
  }

 private:
  static constexpr unsigned kCallers = 16;  // Any more are looked up each time.

  struct Known {
    uintptr_t begin;
    std::atomic<uintptr_t> end;
    std::atomic<unsigned> checked_at;  // A value of `closes`.
    Route route;
  };

  // Confirms or drops `doubted`, which may be null.
  [[gnu::noinline]] Route Find(const void* address, const char* symbol,
                               const char* hook, Known* doubted) {
    const int error = errno;
    const unsigned now = closes.load(std::memory_order_relaxed);
    const Object caller = ObjectAt(address);
    Route route = {FindReal(caller, symbol), nullptr};
    const bool holds =
        doubted != nullptr && doubted->route.real == route.real &&
        doubted->begin == caller.begin &&
        doubted->end.load(std::memory_order_relaxed) == caller.end;
    if (doubted != nullptr && !holds)
      doubted->end.store(0, std::memory_order_relaxed);
    if (holds) {
      doubted->checked_at.store(now, std::memory_order_relaxed);
      route = doubted->route;
    } else if (route.real != nullptr) {
      if (void* const library = Hooks()) route.hook = dlsym(library, hook);
      // Relaxed: it only hands out places.
      const unsigned place = caller.number >= 0
                                 ? used_.fetch_add(1, std::memory_order_relaxed)
                                 : kCallers;
      if (place < kCallers) {
        known_[place].begin = caller.begin;
        known_[place].route = route;
        known_[place].checked_at.store(now, std::memory_order_relaxed);
        known_[place].end.store(caller.end, std::memory_order_release);
      }
    }
    dlerror();  // The program must not find our failures there.
    errno = error;
    return route;
  }

  Known known_[kCallers];
  std::atomic<unsigned> used_;
};

}  // namespace

__attribute__((visibility("default"))) int Close(void* handle) __asm__(
    "dlclose");
int Close(void* handle) {
  const int status = RealClose(handle);
  closes.fetch_add(1, std::memory_order_relaxed);
  return status;
}

// NOLINTBEGIN(bugprone-macro-parentheses): these are types and lists.
#define RINGTRACE_FORWARD(Result, name, symbol, parameters, arguments)       \
  __attribute__((visibility("default")))                                     \
  Result Forward_##name parameters __asm__(symbol);                          \
  Result Forward_##name parameters {                                         \
    static Routes routes;                                                    \
    const Routes::Route route = routes.For(__builtin_return_address(0),      \
                                           symbol, "ringtrace_hook_" #name); \
    using Nothing = Result;                                                  \
    if (route.real == nullptr) return Nothing();                             \
    const auto real = reinterpret_cast<Result(*) parameters>(route.real);    \
    if (route.hook == nullptr) return real arguments;                        \
    return reinterpret_cast<decltype(&ringtrace_hook_##name)>(route.hook)(   \
        real RINGTRACE_AND arguments);                                       \
  }
// NOLINTEND(bugprone-macro-parentheses)
RINGTRACE_WRAPPED(RINGTRACE_FORWARD)

}  // namespace ringtrace::attach
