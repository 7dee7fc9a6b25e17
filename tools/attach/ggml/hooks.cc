// ggml and llama.cpp, through the adapter. A context of llama.cpp is a session,
// and a call to decode or encode a run. Where those calls are not seen, a
// scheduler is a session and each of its graphs a run.

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "ringtrace/adapters/ggml.h"
#include "ringtrace/internal/steady_clock.h"
#include "tools/attach/by_address.h"
#include "tools/attach/ggml/load.h"
#include "tools/attach/host.h"
#include "tools/attach/pacer.h"
#include "tools/attach/wrapped.h"

namespace ringtrace::attach {
namespace {

enum Work : size_t { kMain, kPrompt, kDecode, kEncode };
constexpr const char* kWorkNames[] = {"main", "prompt", "decode", "encode"};

struct Model {
  Model(const std::string& name, const Library& library, bool known)
      : profiler(name), is_known(known) {
    library.Find("ggml_backend_sched_synchronize", synchronize);
  }

  GgmlProfiler profiler;
  const bool is_known;  // Its tensors can be read.
  bool out_of_memory = false;
  void (*synchronize)(void* scheduler) = nullptr;
  std::array<Pacer, std::size(kWorkNames)> pacers;
};

struct Scheduler {
  GgmlCallback callback = nullptr;  // The program's own.
  void* data = nullptr;
  std::unique_ptr<Model>
      model;  // Only if it computes outside llama.cpp's calls.
};

ByAddress<std::string> names_of_models;
ByAddress<Model> contexts;
ByAddress<Scheduler> schedulers;

Scheduler* SchedulerAt(void* address) {
  Scheduler* scheduler = schedulers.Find(address);
  if (scheduler != nullptr) return scheduler;
  Guarded([&] {
    scheduler = schedulers.Add(address, std::make_unique<Scheduler>());
  });
  return scheduler;
}

// A run, for as long as the program is in the runtime's call.
class Call {
 public:
  static inline thread_local Call* current = nullptr;

  Call(Model& model, Work work, int64_t tokens)
      : model_(model),
        pacer_(model.pacers[work]),
        detail_(model.is_known && !model.out_of_memory ? pacer_.Next()
                                                       : Detail::kNone),
        begin_ns_(internal::SteadyNs()),
        run_(model.profiler.Run(
            kWorkNames[work],
            static_cast<uint64_t>(std::max<int64_t>(tokens, 0)), detail_)) {
    current = this;
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    // On a GPU the call has only launched the work.
    if (scheduler_ != nullptr && model_.synchronize != nullptr)
      model_.synchronize(scheduler_);
    current = nullptr;
    pacer_.Ended(detail_, internal::SteadyNs() - begin_ns_);
  }

  int Compute(int (*real)(void*, void*), void* scheduler, void* graph) {
    scheduler_ = scheduler;
    const bool is_loaded = real == ggml_backend_sched_graph_compute ||
                           real == ggml_backend_sched_graph_compute_async;
    if (detail_ == Detail::kNone || !is_loaded || own_ != nullptr)
      return real(scheduler, graph);
    own_ = SchedulerAt(scheduler);
    if (own_ == nullptr) return real(scheduler, graph);
    model_.profiler.Attach(scheduler);
    ggml_backend_sched_set_eval_callback(scheduler, OnNode, this);
    const auto restore = [scheduler](Call* call) {
      const Scheduler& own = *std::exchange(call->own_, nullptr);
      ggml_backend_sched_set_eval_callback(scheduler, own.callback, own.data);
    };
    const std::unique_ptr<Call, decltype(restore)> at_end(this, restore);
    return real(scheduler, graph);
  }

  void Forget(const void* scheduler) {
    if (scheduler_ == scheduler) scheduler_ = nullptr;
  }

 private:
  // The program's callback hears what it would have heard, outside the op.
  static bool OnNode(ggml_tensor* node, bool ask, void* data) {
    Call& call = *static_cast<Call*>(data);
    const Scheduler& own = *call.own_;
    if (ask) {
      call.program_asked_ =
          own.callback != nullptr && own.callback(node, true, own.data);
    }
    Model& model = call.model_;
    bool we_ask = false;
    model.out_of_memory =
        model.out_of_memory || !Guarded([&] {
          we_ask = GgmlProfiler::Callback(node, ask, &model.profiler);
        });
    if (ask) return we_ask || call.program_asked_;
    return !call.program_asked_ || own.callback(node, false, own.data);
  }

  Model& model_;
  Pacer& pacer_;
  const Detail detail_;
  const int64_t begin_ns_;
  const GgmlProfiler::RunScope run_;
  void* scheduler_ = nullptr;       // The last one that it computed with.
  const Scheduler* own_ = nullptr;  // While our callback is set.
  bool program_asked_ = false;
};

// Not within a run of ours, nor of the program's.
bool MayBegin() { return Call::current == nullptr && !IsProgramsOwnRun(); }

// The first nodes of a graph of llama.cpp look up its tokens.
const ggml_tensor* TokenLookUp(void* graph) {
  for (int i = 0; i < std::min(ggml_graph_n_nodes(graph), 8); ++i) {
    const ggml_tensor* const node = ggml_graph_node(graph, i);
    if (node->op == GGML_OP_GET_ROWS &&
        std::string_view(node->src[0]->name) == "token_embd.weight") {
      return node;
    }
  }
  return nullptr;
}

std::unique_ptr<Model> ModelOfGraph(const Library& library, void* graph) {
  const bool known = LoadGgml(library);
  const ggml_tensor* const tokens = known ? TokenLookUp(graph) : nullptr;
  std::string file = tokens ? FileMappedAt(tokens->src[0]->data) : "";
  if (file.find(".gguf") == std::string::npos) file.clear();
  return std::make_unique<Model>(ModelName(file, "ggml"), library, known);
}

int Compute(int (*real)(void*, void*), void* address, void* graph) {
  std::optional<Call> call;
  Scheduler* const scheduler = MayBegin() ? SchedulerAt(address) : nullptr;
  if (scheduler != nullptr) {
    Guarded([&] {
      std::unique_ptr<Model>& model = scheduler->model;
      if (model == nullptr)
        model = ModelOfGraph(Library(reinterpret_cast<void*>(real)), graph);
      const ggml_tensor* const node =
          model->is_known ? TokenLookUp(graph) : nullptr;
      const int64_t tokens = node != nullptr ? node->src[1]->ne[0] : 0;
      call.emplace(*model,
                   tokens == 0   ? kMain
                   : tokens == 1 ? kDecode
                                 : kPrompt,
                   tokens);
    });
  }
  return Call::current != nullptr ? Call::current->Compute(real, address, graph)
                                  : real(address, graph);
}

// A server decodes one token each of several sequences at once.
bool IsDecoding(const LlamaBatch& batch, bool layout_is_known) {
  if (batch.tokens == 1) return true;
  if (!layout_is_known || batch.sequences == nullptr ||
      batch.sequence_counts == nullptr) {
    return false;
  }
  for (int32_t i = 0; i < batch.tokens; ++i) {
    if (batch.sequence_counts[i] < 1 ||
        (i > 0 && batch.sequences[i][0] == batch.sequences[i - 1][0])) {
      return false;
    }
  }
  return true;
}

std::unique_ptr<Model> ModelOfContext(const Library& library, void* context) {
  const void* (*model_of)(void*) = nullptr;
  const std::string* const name = library.Find("llama_get_model", model_of)
                                      ? names_of_models.Find(model_of(context))
                                      : nullptr;
  return std::make_unique<Model>(name != nullptr ? *name : "llama", library,
                                 LoadGgml(library));
}

int32_t Process(int32_t (*real)(void*, LlamaBatch), void* context,
                const LlamaBatch& batch, bool encodes) {
  std::optional<Call> call;
  if (MayBegin()) {
    Guarded([&] {
      Model* model = contexts.Find(context);
      if (model == nullptr) {
        const Library library(reinterpret_cast<void*>(real));
        model = contexts.Add(context, ModelOfContext(library, context));
      }
      if (model == nullptr) return;
      call.emplace(*model,
                   encodes                              ? kEncode
                   : IsDecoding(batch, model->is_known) ? kDecode
                                                        : kPrompt,
                   batch.tokens);
    });
  }
  return real(context, batch);
}

void* Named(void* model, const char* path) {
  if (model == nullptr || path == nullptr) return model;
  PrepareToRecord();
  Guarded([&] {
    names_of_models.Add(
        model, std::make_unique<std::string>(ModelName(path, "llama")));
  });
  return model;
}

}  // namespace

}  // namespace ringtrace::attach

namespace attach = ringtrace::attach;

int ringtrace_hook_ggml_compute(int (*real)(void*, void*), void* scheduler,
                                void* graph) {
  return attach::Compute(real, scheduler, graph);
}

int ringtrace_hook_ggml_compute_async(int (*real)(void*, void*),
                                      void* scheduler, void* graph) {
  return attach::Compute(real, scheduler, graph);
}

void ringtrace_hook_ggml_set_callback(
    void (*real)(void*, attach::GgmlCallback, void*), void* scheduler,
    attach::GgmlCallback callback, void* data) {
  if (attach::Scheduler* const own = attach::SchedulerAt(scheduler)) {
    own->callback = callback;
    own->data = data;
  }
  real(scheduler, callback, data);
}

void ringtrace_hook_ggml_free(void (*real)(void*), void* scheduler) {
  if (attach::Call::current != nullptr)
    attach::Call::current->Forget(scheduler);
  attach::schedulers.Remove(scheduler);
  real(scheduler);
}

void* ringtrace_hook_llama_load(void* (*real)(const char*,
                                              attach::LlamaModelOptions),
                                const char* path,
                                attach::LlamaModelOptions options) {
  return attach::Named(real(path, options), path);
}

void* ringtrace_hook_llama_old_load(void* (*real)(const char*,
                                                  attach::LlamaModelOptions),
                                    const char* path,
                                    attach::LlamaModelOptions options) {
  return attach::Named(real(path, options), path);
}

void ringtrace_hook_llama_unload(void (*real)(void*), void* model) {
  attach::names_of_models.Remove(model);
  real(model);
}

int32_t ringtrace_hook_llama_decode(int32_t (*real)(void*, attach::LlamaBatch),
                                    void* context, attach::LlamaBatch batch) {
  return attach::Process(real, context, batch, /*encodes=*/false);
}

int32_t ringtrace_hook_llama_encode(int32_t (*real)(void*, attach::LlamaBatch),
                                    void* context, attach::LlamaBatch batch) {
  return attach::Process(real, context, batch, /*encodes=*/true);
}

void ringtrace_hook_llama_free(void (*real)(void*), void* context) {
  attach::contexts.Remove(context);
  real(context);
}
