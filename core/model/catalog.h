// The processes, names, sessions, subgraphs and ops that events point to, for a
// whole trace. The Registry (core/record) and a Directory each serve just one
// process, know things by the ids in its records, and forget a session that has
// ended. The Catalog has no ids, and forgets nothing.
//
// Entries never move or go away, so a sink may keep pointers to them, and index
// a vector by their `slot`, which counts from 0 in each kind. All text in here
// is valid UTF-8, and may hold any character.

#ifndef RINGTRACE_CORE_MODEL_CATALOG_H_
#define RINGTRACE_CORE_MODEL_CATALOG_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "core/model/builtin_counters.h"
#include "core/record/hash_map.h"
#include "core/record/layout.h"

namespace ringtrace::internal {

struct ProcessDef : ProcessInfo {
  uint32_t slot = 0;
};

struct NameDef {
  uint32_t slot = 0;
  std::string text;
  BuiltinCounter as_counter;  // What a built-in counter of this name is.
};

struct SessionDef {
  // Its name for people: "onnxruntime", or "onnxruntime (encoder.json)".
  std::string Label() const;

  uint32_t slot = 0;
  const ProcessDef* process = nullptr;
  uint32_t number = 0;
  std::string name;
  // Stands for session `number` and all later ones of this name, which keeps a
  // server with a session for each request in bounded memory.
  bool pooled = false;
  std::string file;  // Only if nothing else tells it from one of another file.
};

struct SubgraphDef {
  uint32_t slot = 0;
  const SessionDef* session = nullptr;
  uint32_t index = 0;
  std::string name;
};

// `type` and `backend` are never empty.
struct OpDef : OpDetails {
  uint32_t slot = 0;
  const SubgraphDef* subgraph = nullptr;
  uint32_t index = 0;
  std::string name;
  std::string label;  // "$6 Conv2D", or "$6 Conv2D (+2)" for three fused.
};

// "mobilenet_v2 (session 0)", or "request (sessions 1024+)" for a pool.
std::string SessionTitle(const SessionDef& session);

// "[1,8,8,3] [3]".
std::string ShapesText(const Shapes& shapes);

// "main" for "main [64,8]", the name of one class of its shapes.
absl::string_view WithoutShapes(absl::string_view name);

// Equal only for ops that are described alike in every way.
std::string OpKey(uint32_t index, absl::string_view name, const OpDetails& op);

// Returns `text` with U+FFFD for each byte that is not part of valid UTF-8.
std::string ValidUtf8(absl::string_view text);

class Catalog {
 public:
  static constexpr size_t kMaxPools = 64;
  static constexpr size_t kMaxEntries = 131072;  // Of subgraphs, and of ops.

  // Says where the next sessions are from, if there are several files.
  void BeginFile(absl::string_view name) { file_ = ValidUtf8(name); }

  const ProcessDef* AddProcess(const ProcessInfo& info);
  // Only the first of them shows that the kernel gives any.
  void NoteKernelRecords(const ProcessDef& process) {
    processes_[process.slot].usage_source = UsageSource::kKernel;
  }
  // Equal texts give the same entry.
  const NameDef* AddName(absl::string_view text);
  const SessionDef* AddSession(const ProcessDef* process, uint32_t number,
                               absl::string_view name, bool pooled = false);
  // In a pooled session, equal descriptions give the same entry. These return
  // null beyond kMaxEntries.
  const SubgraphDef* AddSubgraph(const SessionDef* session, uint32_t index,
                                 absl::string_view name);
  const OpDef* AddOp(const SubgraphDef* subgraph, uint32_t index,
                     absl::string_view name, const OpDetails& details = {});

  const std::deque<ProcessDef>& processes() const { return processes_; }
  const std::deque<NameDef>& names() const { return names_; }
  const std::deque<SessionDef>& sessions() const { return sessions_; }
  const std::deque<SubgraphDef>& subgraphs() const { return subgraphs_; }
  const std::deque<OpDef>& ops() const { return ops_; }

 private:
  // Entries by the slot of their parent and their description.
  template <typename Def>
  using Pool = HashMap<std::pair<uint32_t, std::string>, const Def*>;

  void TellFromOtherFiles(SessionDef& session);

  std::string file_;
  // The slot and the file of the first session of each title.
  HashMap<std::string, std::pair<uint32_t, std::string>> titles_;
  std::deque<ProcessDef> processes_;
  std::deque<NameDef> names_;
  std::deque<SessionDef> sessions_;
  std::deque<SubgraphDef> subgraphs_;
  std::deque<OpDef> ops_;
  HashMap<absl::string_view, const NameDef*> names_by_text_;
  Pool<SessionDef> pooled_sessions_;
  Pool<SubgraphDef> pooled_subgraphs_;
  Pool<OpDef> pooled_ops_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_MODEL_CATALOG_H_
