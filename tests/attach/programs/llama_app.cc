// Runs a tiny LLaMA of each file on a thread of its own, and prints a line of
// JSON for each. It writes the files first. With ADAPTER defined it profiles
// itself.
//
//   llama_app TOKENS THREADS [callback] FILE...

#include <llama.h>

#include <chrono>
#include <cstdio>
#include <cstring>
#include <future>
#include <string>
#include <string_view>
#include <vector>

#include "tests/runtimes/tiny_llama.h"

#ifdef ADAPTER
#include "ringtrace/adapters/ggml.h"
#endif

namespace {

struct Hash {
  void Add(const void* data, size_t size) {
    const std::string_view bytes(static_cast<const char*>(data), size);
    value = value * 31 + std::hash<std::string_view>()(bytes);
  }

  size_t value = 0;
};

// Asks for some nodes, and notes all that it is told.
bool Listen(ggml_tensor* node, bool ask, void* data) {
  Hash& heard = *static_cast<Hash*>(data);
  heard.Add(node->name, std::strlen(node->name));
  if (ask) return std::string_view(node->name).rfind("ffn_out", 0) == 0;
  heard.Add(node->data, ggml_nbytes(node));
  return true;
}

std::string Generate(const std::string& path, int tokens, int threads,
                     bool listen) {
  llama_model* const model =
      llama_model_load_from_file(path.c_str(), llama_model_default_params());
  llama_context_params options = llama_context_default_params();
  options.n_ctx = 256;
  options.n_threads = options.n_threads_batch = threads;
  Hash heard;
  if (listen) {
    options.cb_eval = Listen;
    options.cb_eval_user_data = &heard;
  }
#ifdef ADAPTER
  ringtrace::GgmlProfiler profiler("own " + path);
  options.cb_eval = ringtrace::GgmlProfiler::Callback;
  options.cb_eval_user_data = &profiler;
#endif
  llama_context* const context = llama_init_from_model(model, options);

  Hash results;
  std::vector<llama_token> words = {1, 2, 3, 4, 5, 6, 7, 8};
  const auto decode = [&](int count) {
    const auto begin = std::chrono::steady_clock::now();
#ifdef ADAPTER
    const auto run = profiler.Run(count > 1 ? "prompt" : "decode");
#endif
    const int status =
        llama_decode(context, llama_batch_get_one(words.data(), count));
    const std::chrono::duration<double, std::micro> time =
        std::chrono::steady_clock::now() - begin;
    results.Add(&status, sizeof(status));
    results.Add(llama_get_logits_ith(context, -1),
                ringtrace::test::TinyLlama::kVocabulary * sizeof(float));
    return time.count();
  };
  decode(static_cast<int>(words.size()));
  double decode_us = 0;
  for (int i = 0; i < tokens; ++i) {
    if (i % 200 == 199) llama_memory_clear(llama_get_memory(context), false);
    decode_us += decode(1);
  }
  llama_free(context);
  llama_model_free(model);
  return "{\"results\": " + std::to_string(results.value) +
         ", \"heard\": " + std::to_string(heard.value) +
         ", \"decode_us\": " + std::to_string(decode_us) + "}";
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const bool listen = words.at(2) == "callback";
  llama_log_set([](ggml_log_level, const char*, void*) {}, nullptr);
  llama_backend_init();
  std::vector<std::future<std::string>> lines;
  for (size_t i = listen ? 3 : 2; i < words.size(); ++i) {
    ringtrace::test::TinyLlama::Write(words[i]);
    lines.push_back(std::async(std::launch::async, Generate, words[i],
                               std::stoi(words[0]), std::stoi(words[1]),
                               listen));
  }
  for (auto& line : lines) std::puts(line.get().c_str());
}
