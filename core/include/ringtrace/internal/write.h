// The inlined recording path: what the macros expand to.

#ifndef RINGTRACE_INTERNAL_WRITE_H_
#define RINGTRACE_INTERNAL_WRITE_H_

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "ringtrace/handles.h"
#include "ringtrace/internal/abi.h"
#include "ringtrace/internal/appender.h"
#include "ringtrace/internal/clock.h"
#include "ringtrace/internal/mode.h"

namespace ringtrace::internal {

// Relaxed: a thread that sees a new value takes a lock before it uses a ring.
RINGTRACE_INTERNAL_INLINE uint32_t Generation() {
  return __atomic_load_n(&ringtrace_generation_v1, __ATOMIC_RELAXED);
}

RINGTRACE_INTERNAL_INLINE constexpr Record More(uint64_t value, uint32_t id = 0,
                                                uint32_t arg = 0) {
  return {value, Tag(Kind::kMore, id), arg};
}

// Records an event that has no duration. `generation` is not 0.
template <typename... Records>
RINGTRACE_INTERNAL_INLINE void Point(uint32_t generation, uint32_t tag,
                                     uint32_t arg, Records... more) {
  constexpr int32_t kCount = 1 + sizeof...(more);
  Appender ring;
  if (ring.Takes(generation) && ring.TakeRoom(kCount)) {
    ring.PutNow(tag, arg, more...);
  } else {
    const Record records[] = {Record{0, tag, arg}, more...};
    ringtrace_point_v1(generation, records, kCount);
  }
}

// Where a macro keeps the id of its name. Only a string literal is sure to be
// the same at every pass; other text is looked up each time.
template <bool kQuoted>
struct Site {
  template <typename T>
  RINGTRACE_INTERNAL_INLINE uint32_t Id(const T& name) {
    if constexpr (std::is_same_v<T, Name>) {
      return Raw::Of(name).id;
    } else if constexpr (kQuoted && std::is_array_v<T>) {
      // Relaxed: the flusher reads definitions under the lock that they were
      // made under, after it has read the heads.
      uint32_t known = __atomic_load_n(&id, __ATOMIC_RELAXED);
      if (RINGTRACE_INTERNAL_LIKELY(known != 0)) return known;
      known = ringtrace_name_get(name, sizeof(name) - 1).id;
      __atomic_store_n(&id, known, __ATOMIC_RELAXED);
      return known;
    } else {
      const Text text(name);
      return ringtrace_name_get(text.data(), text.size()).id;
    }
  }

  uint32_t id;
};

// For what is not used while nothing is recorded. Unlike 0, it costs nothing.
RINGTRACE_INTERNAL_INLINE void SetToAnything(uint32_t& field) {
  __asm__ __volatile__("" : "=r"(field));
}

// The end of a scope or an op. `lease` is 0 if its begin was not recorded.
RINGTRACE_INTERNAL_INLINE void Leave(uint32_t lease, uint32_t tag) {
  Appender ring;
  if (RINGTRACE_INTERNAL_LIKELY(ring.seen().lease == lease)) {
    ring.PutEndNow(Kind::kEnd, tag);
  } else if (lease != 0) {
    ringtrace_leave_v1(lease, tag);
  }
}

class ScopeGuard {
 public:
  template <typename Site, typename T>
  RINGTRACE_INTERNAL_INLINE ScopeGuard(Site& site, const T& name)
      : lease_(Generation()) {
    SetToAnything(tag_);
    if (lease_ == 0) return;
    tag_ = Tag(Kind::kScope, site.Id(name));
    Appender ring;
    if (ring.Takes(lease_) && ring.TakeRoom(2)) {
      ring.PutNow(tag_, 0);
      lease_ = ring.seen().lease;
    } else {
      lease_ = ringtrace_enter_v1(lease_, tag_, 0);
    }
  }
  ScopeGuard(const ScopeGuard&) = delete;
  ScopeGuard& operator=(const ScopeGuard&) = delete;

  RINGTRACE_INTERNAL_INLINE ~ScopeGuard() { Leave(lease_, tag_); }

 private:
  // The generation until the span has begun, so that both are one 0 when idle.
  uint32_t lease_;
  uint32_t tag_ = 0;
};

// Writes the begin of an op and returns true, unless the library has to.
template <typename... Records>
RINGTRACE_INTERNAL_INLINE bool TryPutOp(const Appender& ring,
                                        uint32_t generation, int32_t slots,
                                        uint32_t tag, uint32_t run,
                                        Records... more) {
  if (!ring.Takes(generation)) return false;
  const uint64_t now = ReadTicks();
  if (!RINGTRACE_INTERNAL_LIKELY(now < ring.seen().sample_at) ||
      !ring.TakeRoom(slots)) {
    return false;
  }
  ring.Put(Record{now, tag, run}, more...);
  return true;
}

class OpGuard {
 public:
  RINGTRACE_INTERNAL_INLINE OpGuard(Run run, Op op)
      : lease_(Raw::Of(run).generation) {
    SetToAnything(tag_);
    if (lease_ == 0) return;
    tag_ = Tag(Kind::kOp, Raw::Of(op).id);
    const uint32_t id = Raw::Of(run).id;
    Appender ring;
    lease_ = TryPutOp(ring, lease_, 2, tag_, id)
                 ? ring.seen().lease
                 : ringtrace_enter_v1(lease_, tag_, id);
  }
  OpGuard(const OpGuard&) = delete;
  OpGuard& operator=(const OpGuard&) = delete;

  RINGTRACE_INTERNAL_INLINE ~OpGuard() { Leave(lease_, tag_); }

 private:
  uint32_t lease_;
  uint32_t tag_ = 0;
};

RINGTRACE_INTERNAL_INLINE void Step(Run run, Op op) {
  const uint32_t generation = Raw::Of(run).generation;
  if (generation == 0) return;
  const uint32_t tag = Tag(Kind::kStep, Raw::Of(op).id);
  const uint32_t id = Raw::Of(run).id;
  if (!TryPutOp(Appender(), generation, 1, tag, id)) {
    ringtrace_step_v1(generation, tag, id);
  }
}

// Runs are few beside their ops, so their work stays in the library.
class RunGuard {
 public:
  RINGTRACE_INTERNAL_INLINE explicit RunGuard(const Subgraph& subgraph) {
    frame_.run = {};
    frame_.lease = 0;
    if (Generation() != 0) ringtrace_enter_run_v1(Raw::Of(subgraph), &frame_);
  }
  RunGuard(const RunGuard&) = delete;
  RunGuard& operator=(const RunGuard&) = delete;

  RINGTRACE_INTERNAL_INLINE ~RunGuard() {
    if (frame_.lease != 0) ringtrace_leave_run_v1(&frame_);
  }

  RINGTRACE_INTERNAL_INLINE Run run() const { return Raw::To<Run>(frame_.run); }

 private:
  RunFrame frame_;
};

// Records a point event that has a name and nothing else.
template <typename Site, typename T>
RINGTRACE_INTERNAL_INLINE void Mark(Kind kind, Site& site, const T& name) {
  const uint32_t generation = Generation();
  if (generation != 0) Point(generation, Tag(kind, site.Id(name)), 0);
}

template <typename Site, typename T, typename Number>
RINGTRACE_INTERNAL_INLINE void Counter(Site& site, const T& name,
                                       const Number& number) {
  const uint32_t generation = Generation();
  if (generation == 0) return;
  const auto value = +number;  // Unwraps an atomic or an enumerator.
  Kind kind = Kind::kInteger;
  uint64_t bits = 0;
  if constexpr (std::is_integral_v<decltype(value)>) {
    bits = static_cast<uint64_t>(value);
  }
  // An unsigned value too large for int64_t must not come out negative.
  if (std::is_floating_point_v<decltype(value)> ||
      (std::is_unsigned_v<decltype(value)> && bits >> 63 != 0)) {
    const auto real = static_cast<double>(value);
    std::memcpy(&bits, &real, sizeof(bits));
    kind = Kind::kReal;
  }
  Point(generation, Tag(kind, site.Id(name)), 0, More(bits));
}

template <typename Site, typename T, typename Size>
RINGTRACE_INTERNAL_INLINE void Alloc(Site& site, uintptr_t address, Size size,
                                     const T& tag) {
  const uint32_t generation = Generation();
  if (generation == 0) return;
  const auto bytes = static_cast<uint64_t>(size);
  Point(generation, Tag(Kind::kAlloc, site.Id(tag)),
        static_cast<uint32_t>(bytes),
        More(address, static_cast<uint32_t>(bytes >> 32)));
}

RINGTRACE_INTERNAL_INLINE void Free(uintptr_t address) {
  const uint32_t generation = Generation();
  if (generation != 0) Point(generation, Tag(Kind::kFree), 0, More(address));
}

RINGTRACE_INTERNAL_INLINE void PutRunFact(ringtrace_token run, RunFact fact,
                                          uint64_t number = 0) {
  if (run.generation == 0) return;
  Point(run.generation, Tag(Kind::kRunFact, static_cast<uint32_t>(fact)),
        run.id, More(number));
}

// As DeviceOp, for what kPlacedByEstimate describes.
RINGTRACE_INTERNAL_INLINE void PutEstimatedOp(ringtrace_token run,
                                              ringtrace_op op,
                                              ringtrace_name track,
                                              int64_t begin_ns,
                                              int64_t end_ns) {
  if (run.generation == 0) return;
  Point(run.generation, Tag(Kind::kDeviceOp, op.id), run.id,
        More(static_cast<uint64_t>(begin_ns), track.id, kPlacedByEstimate),
        More(static_cast<uint64_t>(end_ns)));
}

}  // namespace ringtrace::internal

#endif  // RINGTRACE_INTERNAL_WRITE_H_
