// A LLaMA of two small layers with seeded random weights, and no vocabulary.

#ifndef RINGTRACE_TESTS_RUNTIMES_TINY_LLAMA_H_
#define RINGTRACE_TESTS_RUNTIMES_TINY_LLAMA_H_

#include <cstdint>
#include <string>

namespace ringtrace::test {

struct TinyLlama {
  static constexpr int64_t kLayers = 2;
  static constexpr int64_t kWidth = 64;
  static constexpr int64_t kHidden = 160;
  static constexpr int64_t kHeads = 4;
  static constexpr int64_t kKeyHeads = 2;
  static constexpr int64_t kVocabulary = 96;

  // The weights of the feed-forward layers are q8_0, and all others f32.
  static void Write(const std::string& path);
};

}  // namespace ringtrace::test

#endif  // RINGTRACE_TESTS_RUNTIMES_TINY_LLAMA_H_
