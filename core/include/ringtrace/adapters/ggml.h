// Profiles ggml or llama.cpp, through the scheduler's eval callback.
//
//   ringtrace::GgmlProfiler profiler("llama");
//   params.cb_eval = ringtrace::GgmlProfiler::Callback;
//   params.cb_eval_user_data = &profiler;
//
//   { auto run = profiler.Run("prompt"); llama_decode(context, prompt); }
//   { auto run = profiler.Run("decode"); llama_decode(context, token); }
//
// One profiler serves one scheduler, and like it one thread at a time. After an
// op's first sight at each shape it neither locks nor allocates.

#ifndef RINGTRACE_ADAPTERS_GGML_H_
#define RINGTRACE_ADAPTERS_GGML_H_

#include <ggml-backend.h>
#include <ggml.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "ringtrace/control.h"
#include "ringtrace/handles.h"
#include "ringtrace/internal/first_token.h"
#include "ringtrace/internal/ggml_backends.h"
#include "ringtrace/internal/ggml_ops.h"
#include "ringtrace/internal/mode.h"
#include "ringtrace/internal/steady_clock.h"
#include "ringtrace/spans.h"

namespace ringtrace {

class RINGTRACE_INTERNAL_MODAL_LAYOUT GgmlProfiler {
 public:
  // A run, which ends with this object.
  class RunScope {
   public:
    RunScope(const RunScope&) = delete;
    RunScope& operator=(const RunScope&) = delete;
    ~RunScope() {
      // After a failure, ggml leaves out the call that ends the node.
      profiler_.EndNode();
      const uint64_t items =
          items_ > 0 ? items_ : static_cast<uint64_t>(seen_.tokens);
      if (items > 0) SetItems(token_.run(), items);
      if (is_prompt_) seen_.end_ns = internal::SteadyNs();
      End(token_);
      // The time to the first token is a latency too.
      if (detail_ != Detail::kFull) {
        const bool counts = detail_ == Detail::kNone && IsRecorded(token_);
        seen_.tokens = counts ? static_cast<int64_t>(items) : 0;
      }
      if (is_prompt_) profiler_.first_token_.Add(seen_);
      profiler_.run_ = outer_;
    }

   private:
    friend GgmlProfiler;
    RunScope(GgmlProfiler& profiler, internal::GgmlOps& ops, bool is_prompt,
             uint64_t items, Detail detail)
        : profiler_(profiler),
          ops_(ops),
          is_prompt_(RINGTRACE_INTERNAL_ON && is_prompt),
          items_(items),
          detail_(detail),
          outer_(std::exchange(profiler.run_, this)),
          token_(Begin(ops.subgraph())),
          has_ops_(IsRecorded(token_) && detail != Detail::kNone) {
      SetDetail(token_.run(), detail);
      seen_.run = token_.run();
      if (is_prompt_) seen_.begin_ns = internal::SteadyNs();
    }

    GgmlProfiler& profiler_;
    internal::GgmlOps& ops_;
    const bool is_prompt_;
    const uint64_t items_;
    const Detail detail_;
    const RunScope* outer_;
    const Token token_;
    const bool has_ops_;
    // The callback fills it in, also if the host has made this object const.
    mutable internal::FirstTokenTimer::Piece seen_;
  };

  explicit GgmlProfiler(internal::Text name = "ggml")
      : session_(name),
        first_token_(Name(std::string(name) + " time to first token")) {}
  GgmlProfiler(const GgmlProfiler&) = delete;
  GgmlProfiler& operator=(const GgmlProfiler&) = delete;
  ~GgmlProfiler() { first_token_.EndPrompt(); }

  // For plain ggml: sets the callback, and has the scheduler say which backend
  // runs each node.
  void Attach(ggml_backend_sched_t scheduler) {
    backends_.Ask(scheduler);
    ggml_backend_sched_set_eval_callback(scheduler, Callback, this);
  }

  // The callback is not told where a graph begins or ends; this says so. Each
  // name is a subgraph with figures of its own. In llama.cpp, tokens are
  // counted without `items`, and runs named "prompt" give the time to the first
  // token. A run with Detail::kNone gets no ops, and so needs `items`.
  [[nodiscard]] RunScope Run(internal::Text subgraph = "main",
                             uint64_t items = 0,
                             Detail detail = Detail::kFull) {
    auto found = graphs_.find(std::string_view(subgraph));
    if (found == graphs_.end()) {
      found = graphs_.emplace(subgraph, session_.AddSubgraph(subgraph)).first;
    }
    const bool is_prompt = subgraph == "prompt";
    if (!is_prompt) first_token_.EndPrompt();
    found->second.BeginGraph();
    return {*this, found->second, is_prompt, items, detail};
  }

  // A ggml_backend_sched_eval_callback, whose user data is the profiler. Unless
  // the run is recorded it asks for no node, and ggml runs them in one batch.
  static bool Callback(ggml_tensor* node, bool ask, void* profiler) {
    if (!RINGTRACE_INTERNAL_ON || profiler == nullptr) return !ask;
    auto& self = *static_cast<GgmlProfiler*>(profiler);
    self.EndNode();
    return !ask || self.BeginNode(*node);
  }

 private:
  bool BeginNode(ggml_tensor& node) {
    // These compute nothing, and go along with the next node.
    if (node.op == GGML_OP_NONE || node.op == GGML_OP_VIEW ||
        node.op == GGML_OP_RESHAPE || node.op == GGML_OP_PERMUTE ||
        node.op == GGML_OP_TRANSPOSE || (run_ != nullptr && !run_->has_ops_)) {
      return false;
    }
    if (run_ != nullptr) FollowLlama(node);
    if (IsPassedOver<ggml_tensor_flag>(node, 0)) return false;
    const Token token = run_ != nullptr
                            ? Begin(run_->token_.run(),
                                    run_->ops_.Find(node, backends_.Of(node)))
                            : Begin(Name(ggml_op_desc(&node)));
    if (IsRecorded(token)) node_ = token;
    return node_.has_value();
  }

  // A graph may hold branches of which only one is computed. Older versions
  // have no such flag.
  template <typename Flag>
  static auto IsPassedOver(const ggml_tensor& node, int)
      -> decltype(Flag::GGML_TENSOR_FLAG_COMPUTE != 0) {
    return node.buffer != nullptr &&
           (~node.flags & Flag::GGML_TENSOR_FLAG_COMPUTE) != 0;
  }
  template <typename Flag>
  static bool IsPassedOver(const ggml_tensor&, ...) {
    return false;
  }

  void EndNode() {
    if (node_) End(*node_);
    node_.reset();
  }

  // Each graph of llama.cpp begins by looking up its tokens, and one call may
  // compute several graphs. Their positions are an input of the rotary
  // embedding.
  void FollowLlama(const ggml_tensor& node) {
    if (node.src[0] == nullptr || node.src[1] == nullptr) return;
    const ggml_tensor& numbers = *node.src[1];
    internal::FirstTokenTimer::Piece& seen = run_->seen_;
    if (node.op == GGML_OP_GET_ROWS &&
        std::string_view(node.src[0]->name) == "token_embd.weight") {
      backends_.FollowLlama();
      seen.tokens += numbers.ne[0];
      run_->ops_.BeginGraph();
    } else if (node.op == GGML_OP_ROPE && run_->is_prompt_ && seen.tokens > 0 &&
               !seen.position && numbers.buffer != nullptr &&
               numbers.type == GGML_TYPE_I32 && numbers.ne[0] > 0) {
      int32_t position = 0;
      ggml_backend_tensor_get(&numbers, &position, 0, sizeof(position));
      seen.position = position;
    }
  }

  Session session_;
  std::map<std::string, internal::GgmlOps, std::less<>> graphs_;
  internal::GgmlBackends backends_;
  internal::FirstTokenTimer first_token_;
  const RunScope* run_ = nullptr;
  std::optional<Token> node_;
};

}  // namespace ringtrace

#endif  // RINGTRACE_ADAPTERS_GGML_H_
