// Sorts a subgraph's runs by the shapes of their inputs. Each class is recorded
// as a subgraph of its own, so that unlike runs share no mean.

#ifndef RINGTRACE_INTERNAL_SHAPE_CLASSES_H_
#define RINGTRACE_INTERNAL_SHAPE_CLASSES_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace ringtrace::internal {

class ShapeClasses {
 public:
  using Shapes = std::vector<std::vector<int64_t>>;

  // Beyond these, runs are sorted by the size of their first input alone.
  static constexpr size_t kMaxExact = 8;

  // What follows the subgraph's name and a space: "[64,8] [64]", or beyond
  // kMaxExact "[up to 512 values]". Empty if all inputs are scalars. Equal
  // names are one class, and there are under 80.
  std::string NameOf(const Shapes& inputs) {
    std::string name = ExactName(inputs);
    if (name.empty() ||
        std::find(exact_.begin(), exact_.end(), name) != exact_.end()) {
      return name;
    }
    if (exact_.size() < kMaxExact) return exact_.emplace_back(name);
    double values = 1;
    for (const int64_t size :
         *std::find_if(inputs.begin(), inputs.end(),
                       [](const auto& shape) { return !shape.empty(); })) {
      values *= static_cast<double>(size);
    }
    uint64_t most = 1;
    while (static_cast<double>(most) < values && most >> 62 == 0) most *= 2;
    return "[up to " + std::to_string(most) +
           (most == 1 ? " value]" : " values]");
  }

 private:
  // Each shape once, since a language model has the same for every cache.
  static std::string ExactName(const Shapes& inputs) {
    constexpr int kMaxShown = 4;
    std::string name;
    int shown = 0;
    for (const std::vector<int64_t>& shape : inputs) {
      std::string text;
      for (const int64_t size : shape) {
        text += (text.empty() ? "[" : ",") + std::to_string(size);
      }
      if (text.empty() || name.find(text + "]") != std::string::npos) continue;
      name += (name.empty() ? "" : " ") + text + "]";
      if (++shown == kMaxShown) break;
    }
    return name;
  }

  std::vector<std::string> exact_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_INTERNAL_SHAPE_CLASSES_H_
