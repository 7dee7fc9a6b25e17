#include "tests/runtimes/tiny_llama.h"

#include <ggml.h>
#include <gguf.h>

#include <random>
#include <stdexcept>
#include <utility>
#include <vector>

namespace ringtrace::test {

void TinyLlama::Write(const std::string& path) {
  gguf_context* const file = gguf_init_empty();
  gguf_set_val_str(file, "general.architecture", "llama");
  gguf_set_val_str(file, "tokenizer.ggml.model", "none");
  gguf_set_val_f32(file, "llama.attention.layer_norm_rms_epsilon", 1e-5F);
  const std::pair<const char*, int64_t> sizes[] = {
      {"llama.vocab_size", kVocabulary},
      {"llama.context_length", 1024},
      {"llama.block_count", kLayers},
      {"llama.embedding_length", kWidth},
      {"llama.feed_forward_length", kHidden},
      {"llama.attention.head_count", kHeads},
      {"llama.attention.head_count_kv", kKeyHeads}};
  for (const auto& [key, size] : sizes)
    gguf_set_val_u32(file, key, static_cast<uint32_t>(size));

  ggml_context* const memory = ggml_init({1 << 22, nullptr, false});
  std::mt19937 random(1);
  const auto add = [&](const std::string& layer, int64_t in, int64_t out,
                       ggml_type type = GGML_TYPE_F32) {
    std::vector<float> values(static_cast<size_t>(in * out));
    for (float& value : values)
      value = static_cast<float>(random() % 2001) / 1e4F - 0.1F;
    ggml_tensor* const tensor = ggml_new_tensor_2d(memory, type, in, out);
    ggml_set_name(tensor, (layer + ".weight").c_str());
    ggml_quantize_chunk(type, values.data(), tensor->data, 0, out, in, nullptr);
    gguf_add_tensor(file, tensor);
  };
  add("token_embd", kWidth, kVocabulary);
  add("output_norm", kWidth, 1);
  add("output", kWidth, kVocabulary);
  for (int layer = 0; layer < kLayers; ++layer) {
    const std::string block = "blk." + std::to_string(layer) + ".";
    add(block + "attn_norm", kWidth, 1);
    add(block + "attn_q", kWidth, kWidth);
    add(block + "attn_k", kWidth, kWidth / kHeads * kKeyHeads);
    add(block + "attn_v", kWidth, kWidth / kHeads * kKeyHeads);
    add(block + "attn_output", kWidth, kWidth);
    add(block + "ffn_norm", kWidth, 1);
    add(block + "ffn_gate", kWidth, kHidden, GGML_TYPE_Q8_0);
    add(block + "ffn_up", kWidth, kHidden, GGML_TYPE_Q8_0);
    add(block + "ffn_down", kHidden, kWidth, GGML_TYPE_Q8_0);
  }
  const bool written =
      gguf_write_to_file(file, path.c_str(), /*only_meta=*/false);
  gguf_free(file);
  ggml_free(memory);
  if (!written) throw std::runtime_error("cannot write " + path);
}

}  // namespace ringtrace::test
