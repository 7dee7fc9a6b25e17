// The ops that an adapter has met, by what its runtime calls them.

#ifndef RINGTRACE_INTERNAL_KNOWN_OPS_H_
#define RINGTRACE_INTERNAL_KNOWN_OPS_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "ringtrace/handles.h"

namespace ringtrace::internal {

// Names that change from run to run must not grow the host without end.
inline constexpr size_t kMaxKnownOps = 32768;
// Nor must shapes, as those of a language model do.
inline constexpr size_t kMaxShapesOfAnOp = 8;

// `Parts` are numbers and std::strings; a lookup gives the latter as views, and
// allocates only at a first sight.
template <typename Value, typename... Parts>
class KnownOps {
 public:
  KnownOps() = default;
  KnownOps(KnownOps&&) noexcept = default;
  KnownOps& operator=(KnownOps&&) noexcept = default;

  // Keeps what `describe(true)` returns. Beyond kMaxKnownOps, all new keys
  // share what `describe(false)` returns.
  template <typename Describe, typename... Views>
  Value& Get(Describe describe, Views... parts) {
    // Ops come in the order of the run before, so one comparison mostly does.
    std::pair<const Key, Entry>* op = last_ != nullptr ? last_->next : nullptr;
    if (op == nullptr || op->first != std::tie(parts...)) {
      auto found = ops_.find(std::tie(parts...));
      if (found == ops_.end()) {
        if (ops_.size() == kMaxKnownOps) return Rest(describe);
        found = ops_.emplace(Key(parts...), Entry{describe(true)}).first;
      }
      op = &*found;
      if (last_ != nullptr) last_->next = op;
    }
    last_ = &op->second;
    // Since the last run, the model's data has pushed these out of the cache.
    const auto* const next = reinterpret_cast<const char*>(last_->next);
    for (size_t at = 0; next != nullptr && at < sizeof(*op); at += 64)
      __builtin_prefetch(next + at);
    return last_->value;
  }

 private:
  using Key = std::tuple<Parts...>;
  struct Entry {
    Value value;
    std::pair<const Key, Entry>* next = nullptr;  // What followed it last time.
  };

  template <typename Describe>
  Value& Rest(Describe describe) {
    if (!has_rest_) rest_ = describe(false);
    has_rest_ = true;
    return rest_;
  }

  std::map<Key, Entry, std::less<>> ops_;
  Entry* last_ = nullptr;
  Value rest_ = {};
  bool has_rest_ = false;
};

// Stands for the sizes of an op's tensors. It is cheap enough for every call.
class ShapeHash {
 public:
  void Add(int64_t size) {
    hash_ = (hash_ ^ static_cast<uint64_t>(size)) * 0x9e3779b97f4a7c15;
    hash_ ^= hash_ >> 32;
  }
  bool operator==(const ShapeHash& other) const { return hash_ == other.hash_; }

 private:
  uint64_t hash_ = 1;
};

// One op of a model, with an Op for each set of shapes that it has run at. Were
// they one, its shapes and FLOPs would be true of the first call only.
class ShapedOp {
 public:
  // Keeps what `describe(true)` returns. Beyond kMaxShapesOfAnOp, all new
  // shapes share what `describe(false)` returns, which must name none. In a
  // rough class of runs, shapes are sure to vary, and only the first are kept.
  template <typename Describe>
  Op Get(ShapeHash shapes, Describe describe, bool in_exact_class = true) {
    for (const auto& [known, op] : ops_) {
      if (known == shapes) return op;
    }
    const size_t most = in_exact_class ? kMaxShapesOfAnOp : 1;
    if (ops_.size() <= most)
      ops_.emplace_back(shapes, describe(ops_.size() < most));
    return ops_.back().second;
  }

 private:
  std::vector<std::pair<ShapeHash, Op>> ops_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_INTERNAL_KNOWN_OPS_H_
