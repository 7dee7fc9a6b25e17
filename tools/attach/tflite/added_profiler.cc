#include "tools/attach/tflite/added_profiler.h"

#include <cstdlib>
#include <string_view>
#include <utility>

namespace ringtrace::attach::lite {
namespace {

// The minor versions that abi.h is true of.
constexpr long kOldest = 14;
constexpr long kNewest = 21;

bool IsKnown(const char* version) {
  if (std::string_view(version).substr(0, 2) != "2.") return false;
  const long minor = std::strtol(version + 2, nullptr, 10);
  return minor >= kOldest && minor <= kNewest;
}

}  // namespace

std::string RuntimeCalls::FindIn(const Library& library) {
  const char* (*version)() = nullptr;
  if (!library.Find("TfLiteVersion", version) &&
      !library.Find("TF_Version", version)) {
    return library.path() + " does not say which version it is";
  }
  if (!IsKnown(version())) {
    return std::string("its version is ") + version() + ", and not one of 2." +
           std::to_string(kOldest) + " to 2." + std::to_string(kNewest);
  }
  const bool found =
      library.Find("_ZN6tflite4impl11Interpreter11AddProfilerEPNS_8ProfilerE",
                   add_profiler) &&
      library.Find("_ZN6tflite4impl11Interpreter11GetProfilerEv",
                   get_profiler) &&
      library.Find("_ZN6tflite4impl11Interpreter12HasDelegatesEv",
                   has_delegates) &&
      library.Find(
          "_ZN6tflite8Subgraph22AcquireSubgraphContextEP13TfLiteContextiPS2_",
          acquire_context) &&
      library.Find(
          "_ZN6tflite8Subgraph22ReleaseSubgraphContextEP13TfLiteContexti",
          release_context) &&
      library.Find(
          "_ZN6tflite8Subgraph16GetExecutionPlanEP13TfLiteContextPP14"
          "TfLiteIntArray",
          graph.get_plan) &&
      library.Find(
          "_ZN6tflite8Subgraph22GetNodeAndRegistrationEP13TfLiteContext"
          "iPP10TfLiteNodePP18TfLiteRegistration",
          graph.get_node);
  return found ? "" : library.path() + " does not export its profiling calls";
}

AddedProfiler::AddedProfiler(void* interpreter, const RuntimeCalls& calls,
                             std::string name)
    : interpreter_(interpreter), calls_(calls), recorder_(std::move(name)) {}

void AddedProfiler::Join(bool dropped) {
  if (dropped && !entries_.empty()) {
    while (entries_.size() > 1) entries_.pop_back();
  } else {
    entries_.emplace_back(*this);
  }
  calls_.add_profiler(interpreter_, &entries_.back());
  last_ = &entries_.back();
}

uint32_t AddedProfiler::Begin(const char* tag, EventType type, int64_t node,
                              int64_t subgraph) noexcept {
  const std::string_view step =
      type == EventType::DEFAULT && tag != nullptr ? tag : "";
  if (step == "AllocateTensors" || step == "ModifyGraphWithDelegate")
    changes_.fetch_add(1, std::memory_order_relaxed);
  if (step != kRunTag) return recorder_.Begin(tag, type, node, subgraph);

  const bool outermost = !recorder_.IsTakenHere();
  if (outermost && !recorder_.Take()) return 0;
  uint32_t handle = 0;
  if (Guarded([&] { ReadGraph(static_cast<int>(subgraph)); }))
    handle = recorder_.Begin(tag, type, node, subgraph);
  if (outermost) {
    outermost_run_ = handle;
    if (handle == 0) recorder_.Release();
  }
  return handle;
}

void AddedProfiler::End(uint32_t handle) noexcept {
  if (handle == 0 || !recorder_.IsTakenHere()) return;
  recorder_.End(handle);
  if (handle == outermost_run_) recorder_.Release();
}

// There is such a subgraph, since it is about to run.
void AddedProfiler::ReadGraph(int number) {
  if (number < 0) return;
  const auto place = static_cast<size_t>(number);
  if (graphs_.size() <= place) graphs_.resize(place + 1);
  KnownGraph& known = graphs_[place];
  if (known.graph == nullptr) {
    // An interpreter begins with the context of its first subgraph.
    TfLiteContext* const first = *static_cast<TfLiteContext**>(interpreter_);
    TfLiteContext* context = first;
    if (number > 0) {
      if (calls_.acquire_context(first, number, &context) != kTfLiteOk) return;
      calls_.release_context(first, number);
    }
    known.graph = &recorder_.graphs().Add(place, Graph(context, calls_.graph));
  }
  const uint64_t changes = changes_.load(std::memory_order_relaxed);
  if (known.changes != changes) known.graph->ReadPlan();
  known.changes = changes;
}

uint32_t AddedProfiler::Entry::BeginEvent(const char* tag, EventType type,
                                          int64_t node, int64_t subgraph) {
  return IsLast() ? owner_.Begin(tag, type, node, subgraph) : 0;
}

void AddedProfiler::Entry::EndEvent(uint32_t handle) { owner_.End(handle); }

void AddedProfiler::Entry::EndEvent(uint32_t handle, int64_t, int64_t) {
  owner_.End(handle);
}

void AddedProfiler::Entry::AddEvent(const char* tag, EventType type,
                                    uint64_t us, int64_t index,
                                    int64_t subgraph) {
  if (IsLast()) owner_.recorder_.Add(tag, type, us, index, subgraph);
}

}  // namespace ringtrace::attach::lite
