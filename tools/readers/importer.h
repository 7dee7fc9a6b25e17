// Collects what a file says about one process, and sends it to the sinks as
// events. A SpanPlayer works out self times, nested runs and warm-ups.
//
//   Importer importer;
//   FinishedSpan span = {begin_ns, end_ns, importer.AddThread(7, "main"),
//                        importer.AddName("decode")};
//   importer.spans().push_back(span);
//   absl::Status status = importer.Play(context);

#ifndef RINGTRACE_TOOLS_READERS_IMPORTER_H_
#define RINGTRACE_TOOLS_READERS_IMPORTER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "core/model/directory.h"
#include "core/model/nesting.h"
#include "tools/readers/formats.h"

namespace ringtrace::internal {

inline constexpr char kGpuBackend[] = "gpu";

// What a file may say about a run.
struct ImportedRun {
  std::optional<uint64_t> number;
  bool warmup = false;
  uint64_t items = 0;
  Detail detail = Detail::kFull;
};

struct ImportedCounter {
  int64_t ns = 0;
  uint32_t name = kNoId;
  // "maxrss" and "minflt" then give each span its bounds.
  bool builtin = false;
  std::variant<int64_t, double> value;
};

class Importer {
 public:
  ProcessInfo& process() { return process_; }
  // Says that there is a usage sample at each edge that has one's time.
  void SampleAtEdges() { sampled_at_edges_ = true; }
  // Says that the process went on after the end of the file.
  void MarkCut() { cut_ = true; }

  // Asks for runs whose inputs differ in shape to be subgraphs of their own.
  void SortRunsByShapes() { by_shapes_ = true; }

  // These return an id, which is the same for the same arguments.
  uint32_t AddName(absl::string_view text);
  uint32_t AddSession(uint32_t number, absl::string_view name,
                      bool pooled = false);
  uint32_t AddSubgraph(uint32_t session, uint32_t index,
                       absl::string_view name);
  uint32_t AddOp(uint32_t subgraph, uint32_t index, absl::string_view name,
                 const OpDetails& details);

  // Valid until the next is added.
  Definition& DefinitionOf(uint32_t id) { return definitions_[id - kFirstId]; }

  // These return a new number each time. A run needs one span of kind kRun.
  uint32_t AddThread(uint32_t tid, absl::string_view name);
  uint32_t AddRun(const ImportedRun& run = {});
  void NameThread(uint32_t thread, absl::string_view name) {
    if (threads_[thread].name.empty())
      threads_[thread].name = std::string(name);
  }

  // In any order.
  std::vector<FinishedSpan>& spans() { return spans_; }
  void AddCounter(const ImportedCounter& counter) {
    counters_.push_back(counter);
  }

  void AddGpuOp(uint32_t op, uint32_t run, int64_t begin_ns, int64_t end_ns);
  // Counts a kernel for the op whose span has the index `launch`. Its kernels
  // are one call of a twin of that op, so they are laid end to end.
  void AddKernel(uint32_t launch, int64_t begin_ns, int64_t end_ns);

  // For a caller with rules of its own, or that needs the parents. After it,
  // spans may change only their kind, id and run, and only a GPU's be added.
  absl::Status Nest(const NestingRules& rules, Notes& notes);

  // Adds the process to the trace and sends its events. Call it once.
  absl::Status Play(ReadContext& context);

 private:
  struct Thread {
    uint32_t tid;
    std::string name;
  };

  uint32_t Define(Definition definition, bool pooled = false);
  void SplitSubgraphs();
  void PoolShapes();
  void AddDefinitions(const ProcessDef* process, Directory& directory) const;
  void SendEvents(ReadContext& context) const;

  ProcessInfo process_;
  bool sampled_at_edges_ = false;
  bool cut_ = false;
  bool nested_ = false;
  bool by_shapes_ = false;
  std::vector<Definition> definitions_;  // By id, from kFirstId.
  std::vector<bool> pooled_;             // Likewise.
  absl::flat_hash_map<std::string, uint32_t> ids_;
  std::vector<Thread> threads_;
  std::vector<ImportedRun> runs_ = {{}};  // From 1, since 0 stands for none.
  std::vector<FinishedSpan> spans_;
  std::vector<ImportedCounter> counters_;
  // For the span and the op of a launch, those of its kernels.
  absl::flat_hash_map<uint32_t, size_t> kernel_spans_;
  absl::flat_hash_map<uint32_t, uint32_t> kernel_ops_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_READERS_IMPORTER_H_
