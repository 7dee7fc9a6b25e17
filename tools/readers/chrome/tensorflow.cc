// TensorFlow's timeline.Timeline. Each pid is a device or one of a GPU's
// streams, and an event is named after the type of its node. The file marks no
// runs, but each step of a device begins with the node _SOURCE.

#include <algorithm>
#include <tuple>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "tools/readers/chrome/import.h"

namespace ringtrace::internal {
namespace {

class TensorFlowImport {
 public:
  explicit TensorFlowImport(ChromeImport& import)
      : import_(import), file_(import.file) {}

  void Import() {
    std::vector<uint32_t> nodes = TakeNodes();
    if (nodes.empty()) return;
    // A launch comes before a kernel of the same time.
    absl::c_stable_sort(nodes, [this](uint32_t a, uint32_t b) {
      const ChromeEvent& first = file_.events[a];
      const ChromeEvent& second = file_.events[b];
      return std::pair(first.begin_ns, LaneOf(first).kind) <
             std::pair(second.begin_ns, LaneOf(second).kind);
    });
    process_ = &import_.ProcessOf(file_.events[nodes[0]].pid);
    process_->process().name = "tensorflow";
    subgraph_ =
        process_->AddSubgraph(process_->AddSession(0, "tensorflow"), 0, "main");
    for (const uint32_t i : nodes) Add(i);
  }

 private:
  // "stream:all" and "memcpy" repeat what the numbered streams have.
  enum class LaneKind : uint8_t { kTracer, kHost, kLaunches, kStream, kCopy };
  struct Lane {
    LaneKind kind = LaneKind::kHost;
    absl::string_view device;
  };

  Lane LaneOf(const ChromeEvent& event) {
    const auto [lane, is_new] = lanes_.try_emplace(event.pid);
    const auto title = file_.process_names.find(event.pid);
    if (!is_new || title == file_.process_names.end()) return lane->second;
    const std::string lower = absl::AsciiStrToLower(title->second);
    const auto has = [&lower](const char* part) {
      return absl::StrContains(lower, part);
    };
    return lane->second = {has("/stream:all") || has("/memcpy")
                               ? LaneKind::kCopy
                           : has("/stream:") ? LaneKind::kStream
                           : has("gpu:")     ? LaneKind::kLaunches
                           : has("/host:")   ? LaneKind::kTracer
                                             : LaneKind::kHost,
                           absl::StripSuffix(title->second, " Compute")};
  }

  // Adds all other events as they are.
  std::vector<uint32_t> TakeNodes() {
    const auto key = [this](const ChromeEvent& event) {
      return std::tuple<int64_t, int64_t, absl::string_view>(
          event.begin_ns, event.end_ns, file_.args[event.args].op.layer);
    };
    absl::flat_hash_set<std::tuple<int64_t, int64_t, absl::string_view>>
        on_streams;
    for (const ChromeEvent& event : file_.events) {
      if (LaneOf(event).kind == LaneKind::kStream)
        on_streams.insert(key(event));
    }
    std::vector<uint32_t> nodes;
    for (uint32_t i = 0; i < file_.events.size(); ++i) {
      const ChromeEvent& event = file_.events[i];
      const LaneKind kind = LaneOf(event).kind;
      if (!IsTensorFlowEvent(file_, event)) {
        import_.ProcessOf(event.pid).AddPlain(i);
      } else if (kind == LaneKind::kTracer) {  // It sees the nodes again.
        import_.ProcessOf(event.pid).AddScope(i,
                                              file_.args[event.args].op.layer);
      } else if (kind != LaneKind::kCopy || !on_streams.contains(key(event))) {
        nodes.push_back(i);
      }
    }
    return nodes;
  }

  void Add(uint32_t index) {
    const ChromeEvent& event = file_.events[index];
    OpDetails details = file_.args[event.args].op;
    const absl::string_view name = file_.args[event.args].op.layer;
    std::vector<FinishedSpan>& spans = process_->spans();
    const bool begins_step = name == "_SOURCE";
    if (run_ == kNoSpan || (begins_step && begun_.contains(event.pid) &&
                            spans[run_].end_ns <= event.begin_ns)) {
      run_ = static_cast<uint32_t>(spans.size());
      FinishedSpan& run =
          process_->AddSpan(index, process_->ThreadOf("steps", ""));
      run.kind = SpanKind::kRun;
      run.id = subgraph_;
      run.run = process_->AddRun();
      begun_.clear();
      launches_.clear();
    }
    if (begins_step) begun_.insert(event.pid);
    spans[run_].end_ns = std::max(spans[run_].end_ns, event.end_ns);

    const Lane lane = LaneOf(event);
    const bool is_kernel = lane.kind >= LaneKind::kStream;
    if (const auto launch = launches_.find(name);
        is_kernel && launch != launches_.end())
      return process_->AddKernel(launch->second, event.begin_ns, event.end_ns);
    details.backend = is_kernel                          ? kGpuBackend
                      : lane.kind == LaneKind::kLaunches ? "gpu launch"
                                                         : "";
    const auto next = static_cast<uint32_t>(indexes_.size());
    const uint32_t op = process_->AddOp(
        subgraph_, indexes_.try_emplace(name, next).first->second, name,
        details);
    const uint32_t run = spans[run_].run;
    if (is_kernel)
      return process_->AddGpuOp(op, run, event.begin_ns, event.end_ns);
    launches_[name] = static_cast<uint32_t>(spans.size());
    const std::string& tid = file_.texts[event.tid];
    FinishedSpan& span = process_->AddSpan(
        index, process_->ThreadOf(absl::StrCat(event.pid, " ", tid),
                                  absl::StrCat(lane.device, " ", tid)));
    span.kind = SpanKind::kOp;
    span.id = op;
    span.run = run;
  }

  ChromeImport& import_;
  const ChromeFile& file_;
  ChromeProcess* process_ = nullptr;  // Of all devices.
  uint32_t subgraph_ = kNoId;
  absl::flat_hash_map<TextId, Lane> lanes_;
  absl::flat_hash_map<absl::string_view, uint32_t> indexes_;
  // The span of the step, its devices, and the latest span of each node.
  uint32_t run_ = kNoSpan;
  absl::flat_hash_set<TextId> begun_;
  absl::flat_hash_map<absl::string_view, uint32_t> launches_;
};

}  // namespace

bool IsTensorFlowEvent(const ChromeFile& file, const ChromeEvent& event) {
  const OpDetails& op = file.args[event.args].op;
  return event.type == ChromeEvent::Type::kSpan &&
         event.ending == Ending::kEnded && file.texts[event.category] == "Op" &&
         !op.layer.empty() && !op.type.empty();
}

absl::Status ImportTensorFlow(ChromeImport& import) {
  TensorFlowImport(import).Import();
  return absl::OkStatus();
}

}  // namespace ringtrace::internal
