// Sorts a subgraph's runs by the shapes of their inputs. Each class is recorded
// as a subgraph of its own, so that unlike runs share no mean.

#ifndef RINGTRACE_INTERNAL_SHAPE_CLASSES_H_
#define RINGTRACE_INTERNAL_SHAPE_CLASSES_H_

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace ringtrace::internal {

// As much of a run's inputs as decides its class: the first few shapes that are
// not scalars. Each counts once, since a language model has the same for every
// cache. Only its texts allocate.
class InputShapes {
 public:
  static constexpr size_t kMaxRank = 16;  // Further dimensions are ignored.

  template <typename Size>
  void Add(const Size* sizes, size_t rank) {
    if (rank == 0 || count_ == kMaxShapes) return;
    Shape& added = shapes_[count_];
    added.rank = std::min(rank, kMaxRank);
    std::copy_n(sizes, added.rank, added.sizes);
    if (std::find(shapes_, &added, added) == &added) ++count_;
  }

  bool empty() const { return count_ == 0; }

  bool operator==(const InputShapes& other) const {
    return count_ == other.count_ &&
           std::equal(shapes_, shapes_ + count_, other.shapes_);
  }

  // The values in the first shape, rounded up to a power of two. 0 if empty.
  uint64_t RoughSize() const {
    if (empty()) return 0;
    double values = 1;
    for (size_t i = 0; i < shapes_[0].rank; ++i)
      values *= static_cast<double>(shapes_[0].sizes[i]);
    uint64_t most = 1;
    while (static_cast<double>(most) < values && most >> 62 == 0) most *= 2;
    return most;
  }

  std::string Text() const {
    std::string text;
    for (size_t i = 0; i < count_; ++i) {
      text += i == 0 ? "[" : " [";
      for (size_t j = 0; j < shapes_[i].rank; ++j) {
        text += std::to_string(shapes_[i].sizes[j]);
        text += j + 1 < shapes_[i].rank ? ',' : ']';
      }
    }
    return text;
  }

  std::string RoughText() const {
    return "[up to " + std::to_string(RoughSize()) +
           (RoughSize() == 1 ? " value]" : " values]");
  }

 private:
  static constexpr size_t kMaxShapes = 4;

  struct Shape {
    bool operator==(const Shape& other) const {
      return rank == other.rank && std::equal(sizes, sizes + rank, other.sizes);
    }

    size_t rank;
    int64_t sizes[kMaxRank];
  };

  Shape shapes_[kMaxShapes] = {};
  size_t count_ = 0;
};

class ShapeClasses {
 public:
  using Shapes = std::vector<std::vector<int64_t>>;

  // Beyond these, runs are sorted by the size of their first input alone.
  static constexpr size_t kMaxExact = 8;

  // What follows the subgraph's name and a space: "[64,8] [64]", or beyond
  // kMaxExact "[up to 512 values]". Empty if all inputs are scalars. Equal
  // names are one class, and there are under 80.
  std::string NameOf(const Shapes& inputs) {
    InputShapes shapes;
    for (const std::vector<int64_t>& shape : inputs)
      shapes.Add(shape.data(), shape.size());
    return Admit(shapes) ? shapes.Text() : shapes.RoughText();
  }

  // Gives them a class of their own if there is room. Returns whether they have
  // one.
  bool Admit(const InputShapes& inputs) {
    if (inputs.empty() ||
        std::find(exact_.begin(), exact_.end(), inputs) != exact_.end()) {
      return true;
    }
    if (exact_.size() == kMaxExact) return false;
    exact_.push_back(inputs);
    return true;
  }

 private:
  std::vector<InputShapes> exact_;
};

struct ShapeClass {
  // For the name of its subgraph, such as " [64,8]". The first class has none,
  // so a model whose inputs never change keeps its plain names.
  std::string suffix;
  bool is_exact = true;  // Otherwise its runs are only of about one size.
};

// What a live recording keeps for each class of one subgraph's runs. Values
// stay at their addresses.
template <typename Value>
class ByShape {
 public:
  ByShape() = default;
  ByShape(const ByShape&) = delete;
  ByShape& operator=(const ByShape&) = delete;
  ~ByShape() {
    for (const Entry* entry = first_; entry != nullptr;) {
      const Entry* const next = entry->next;
      delete entry;
      entry = next;
    }
  }

  // Null if their class is new. It neither locks nor allocates, and any thread
  // may call it at any time.
  Value* Find(const InputShapes& inputs) const {
    uint64_t rough_size = 0;
    // The exact classes come first. The loads pair with the store in Get.
    for (Entry* entry = first_.load(std::memory_order_acquire);
         entry != nullptr;
         entry = entry->next.load(std::memory_order_acquire)) {
      if (entry->rough_size != 0 && rough_size == 0)
        rough_size = inputs.RoughSize();
      if (entry->rough_size == 0 ? entry->inputs == inputs
                                 : entry->rough_size == rough_size) {
        return &entry->value;
      }
    }
    return nullptr;
  }

  // For a new class, keeps what `make(const ShapeClass&)` returns. For one
  // thread at a time.
  template <typename Make>
  Value& Get(const InputShapes& inputs, Make make) {
    if (Value* const known = Find(inputs)) return *known;
    ShapeClass added;
    added.is_exact = classes_.Admit(inputs);
    if (end_ != &first_) {
      added.suffix = " ";
      added.suffix += inputs.empty()   ? "[]"
                      : added.is_exact ? inputs.Text()
                                       : inputs.RoughText();
    }
    auto* const entry =
        new Entry{inputs, added.is_exact ? 0 : inputs.RoughSize(), make(added)};
    end_->store(entry, std::memory_order_release);
    end_ = &entry->next;
    return entry->value;
  }

 private:
  struct Entry {
    InputShapes inputs;
    uint64_t rough_size;  // 0 if the class is exact.
    Value value;
    std::atomic<Entry*> next = nullptr;
  };

  ShapeClasses classes_;
  std::atomic<Entry*> first_ = nullptr;
  std::atomic<Entry*>* end_ = &first_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_INTERNAL_SHAPE_CLASSES_H_
