// The ggml adapter in the real llama.cpp.

#include <llama.h>

#include <map>
#include <memory>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "ringtrace/adapters/ggml.h"
#include "tests/runtimes/profile.h"
#include "tests/runtimes/tiny_llama.h"

// llama_context::get_sched, which is not in its API: the truth about backends.
ggml_backend_sched_t SchedulerOf(const llama_context* context) __asm__(
    "_ZNK13llama_context9get_schedEv");

namespace ringtrace::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;

class Llama : public Profile {
 protected:
  Llama() {
    llama_log_set([](ggml_log_level, const char*, void*) {}, nullptr);
    TinyLlama::Write(dir_.Path("tiny.gguf"));
    llama_model_params model = llama_model_default_params();
    model.n_gpu_layers = 0;
    model_ = llama_model_load_from_file(dir_.Path("tiny.gguf").c_str(), model);
  }
  ~Llama() override {
    llama_free(context_);
    llama_model_free(model_);
  }

  // `batch` is the most tokens in one graph.
  void Open(uint32_t batch = 512) {
    ASSERT_NE(model_, nullptr);
    llama_context_params params = llama_context_default_params();
    params.n_ctx = 1024;
    params.n_ubatch = batch;
    params.n_threads = params.n_threads_batch = 1;
    params.flash_attn_type = LLAMA_FLASH_ATTN_TYPE_ENABLED;
    params.cb_eval_user_data = this;
    params.cb_eval = [](ggml_tensor* node, bool ask, void* data) {
      auto& self = *static_cast<Llama*>(data);
      const bool answer =
          GgmlProfiler::Callback(node, ask, self.profiler_.get());
      if (!ask)
        ++self.nodes_[ggml_backend_name(ggml_backend_sched_get_tensor_backend(
            SchedulerOf(self.context_), node))];
      return answer;
    };
    context_ = llama_init_from_model(model_, params);
    ASSERT_NE(context_, nullptr);
  }

  // Returns the microseconds of the call, which lies within the run.
  double Feed(const char* subgraph, int32_t count) {
    std::vector<llama_token> tokens(static_cast<size_t>(count), 5);
    const auto run = profiler_->Run(subgraph);
    return Stopwatch([&] {
      EXPECT_EQ(
          llama_decode(context_, llama_batch_get_one(tokens.data(), count)), 0);
    });
  }

  void Forget() { llama_memory_clear(llama_get_memory(context_), true); }

  std::vector<float> Scores() {
    const float* const scores = llama_get_logits_ith(context_, -1);
    return {scores, scores + TinyLlama::kVocabulary};
  }

  std::unique_ptr<GgmlProfiler> profiler_ =
      std::make_unique<GgmlProfiler>("tiny");
  llama_model* model_;
  llama_context* context_ = nullptr;
  std::map<std::string, int> nodes_;  // Computed one by one, by their backend.
};

TEST_F(Llama, GivesOpsTheirLayersShapesTypesAndFlops) {
  Record();
  Open();
  Feed("prompt", 40);
  for (int i = 0; i < 5; ++i) Feed("decode", 1);
  const Json report = Report();
  const std::vector<Json> prompt =
      report["ops"].Where("subgraph_name", "prompt");
  const std::vector<Json> decode =
      report["ops"].Where("subgraph_name", "decode");

  const Json up = Only(prompt, "layer", "blk.0.ffn_up.weight");
  EXPECT_EQ(up["name"].text, "MUL_MAT ffn_up-0");
  EXPECT_EQ(up["data_type"].text, "q8_0");
  EXPECT_EQ(ShapesOf(up["input_shapes"]), "[160,64] [40,64]");
  EXPECT_EQ(ShapesOf(up["output_shapes"]), "[40,160]");
  EXPECT_EQ(up["flops"].integer, 2 * 40 * 64 * 160);
  EXPECT_EQ(Only(decode, "layer", "blk.0.ffn_up.weight")["flops"].integer,
            2 * 64 * 160);
  EXPECT_TRUE(IsNull(Only(decode, "layer", "blk.1.attn_norm.weight")["flops"]));

  // For each token and layer: four projections and three feed-forward products.
  // Its 64 query values each meet 256 slots of the cache, twice.
  const int layer = 64 * (64 + 32 + 32 + 64) + 3 * 64 * 160 + 2 * 64 * 256;
  EXPECT_EQ(Sum(decode, "flops"), 2 * (2 * layer + 64 * 96));

  // Each node has a row of its own, also the two that are named norm-0.
  for (const Json& op : decode)
    EXPECT_EQ(op["count"].integer, 5) << op["name"].text;
  EXPECT_EQ(report["ops"].Where("name", "RMS_NORM norm-0").size(), 2U + 2U);
  EXPECT_THAT(report["faults"].keys, ElementsAre("dropped"));
}

TEST_F(Llama, NamesTheBackendThatItsSchedulerChose) {
  Record();
  Open();
  Feed("prompt", 40);
  Feed("prompt", 8);
  Feed("decode", 1);
  const Json report = Report();
  std::map<std::string, int> reported;
  for (const Json& op : report["ops"].items)
    reported[op["backend"].text] += static_cast<int>(op["count"].integer);
  EXPECT_EQ(reported, nodes_);
  std::set<std::string> queries;
  for (const Json& op : report["ops"].Where("layer", "blk.0.attn_q.weight")) {
    queries.insert(ShapesOf(op["output_shapes"]) + " on " + op["backend"].text);
  }
  EXPECT_THAT(queries,
              ElementsAre("[40,64] on BLAS", "[64] on CPU", "[8,64] on CPU"));
}

TEST_F(Llama, GivesTokensASecondAndTheTimeToTheFirstToken) {
  Record();
  Open(/*batch=*/16);
  double prompt_us = 0;
  const double first_token_us =
      Stopwatch([&] { prompt_us = Feed("prompt", 48) + Feed("prompt", 16); });
  double decode_us = 0;
  const double all_decode_us = Stopwatch([&] {
    for (int i = 0; i < 20; ++i) decode_us += Feed("decode", 1);
  });
  const Json report = Report();

  // Each figure lies between a stopwatch inside the runs and one around them.
  const Json prompt =
      Only(report["subgraphs"].items, "subgraph_name", "prompt");
  const Json decode =
      Only(report["subgraphs"].items, "subgraph_name", "decode");
  EXPECT_EQ(prompt["items"].integer, 64);
  EXPECT_LE(prompt["items_per_second"].number, 64e6 / prompt_us * kClockSlack);
  EXPECT_GE(prompt["items_per_second"].number,
            64e6 / first_token_us / kClockSlack);
  EXPECT_EQ(decode["items"].integer, 20);
  EXPECT_LE(decode["items_per_second"].number, 20e6 / decode_us * kClockSlack);
  EXPECT_GE(decode["items_per_second"].number,
            20e6 / all_decode_us / kClockSlack);
  const Json first =
      Only(report["scopes"].items, "name", "tiny time to first token");
  EXPECT_EQ(first["count"].integer, 1);
  EXPECT_GE(first["total_us"].number, prompt_us);
  EXPECT_LE(first["total_us"].number, first_token_us);

  // Four graphs of 16 tokens, of which three were in one run.
  const std::vector<Json> ops = report["ops"].Where("subgraph_name", "prompt");
  EXPECT_EQ(Only(ops, "layer", "blk.0.attn_q.weight")["count"].integer, 4);

  const Json timeline = Report("p.chrome.json");
  EXPECT_EQ(
      Only(timeline["scopes"].items, "name", first["name"].text)["total_us"]
          .number,
      first["total_us"].number);
  EXPECT_EQ(Sum(timeline["subgraphs"].items, "items"), 84);
  EXPECT_THAT(Ringtrace({"report", "p.rtrace"}).out,
              ContainsRegex("items/s(.|\n)*GFLOP/s(.|\n)*time to first token"));
}

TEST_F(Llama, TellsANewPromptFromTheNextPieceOfOne) {
  Record();
  Open();
  Feed("prompt", 4);
  Forget();
  Feed("prompt", 4);  // It begins at position 0 again.
  std::this_thread::sleep_for(std::chrono::milliseconds(150));
  Feed("prompt", 4);  // The host has waited for its user.
  Feed("decode", 1);
  // Part of this one is not recorded, so its time is not known.
  Pause();
  Feed("prompt", 4);
  Resume();
  Feed("prompt", 4);
  Feed("decode", 1);
  Feed("prompt", 4);  // Nothing follows this one.
  profiler_.reset();
  EXPECT_EQ(Only(Report()["scopes"].items, "name",
                 "tiny time to first token")["count"]
                .integer,
            4);
}

TEST_F(Llama, KeepsTheShapesOfSomePromptsAndClaimsNoneForTheRest) {
  Record();
  Open();
  for (int tokens = 2; tokens < 14; ++tokens) Feed("prompt", tokens);
  const std::vector<Json> rows =
      Report()["ops"].Where("layer", "blk.0.attn_q.weight");
  ASSERT_EQ(rows.size(), 9U);
  for (const Json& row : rows) {
    EXPECT_EQ(row["index"].integer, rows[0]["index"].integer);
    if (IsNull(row["output_shapes"])) {
      EXPECT_EQ(row["count"].integer, 4);
      EXPECT_TRUE(IsNull(row["flops"]) && IsNull(row["gflops"]));
    } else {
      EXPECT_EQ(row["flops"].integer,
                2 * 64 * 64 * row["output_shapes"].items[0].items[0].integer);
    }
  }
  EXPECT_EQ(Report("p.chrome.json")["ops"]
                .Where("layer", "blk.0.attn_q.weight")
                .size(),
            9U);
}

TEST_F(Llama, LeavesTheResultsAsTheyAre) {
  Open();
  Feed("prompt", 40);
  const std::vector<float> plain = Scores();
  EXPECT_TRUE(nodes_.empty());
  Forget();
  Record();
  Feed("prompt", 40);
  EXPECT_FALSE(nodes_.empty());
  // Fused kernels may round otherwise.
  EXPECT_THAT(Scores(), testing::Pointwise(testing::FloatNear(1e-5F), plain));
}

}  // namespace
}  // namespace ringtrace::test
