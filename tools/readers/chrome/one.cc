// ONE's three dialects. Their tids name a session, a subgraph and a backend,
// not a thread, so threads are made up on which the spans nest as they ran.
//
//             tid of a run                     of an op            op
//   mid-2020  runtime                          cpu                 $6 Add (+2)
//   end 2020  $0 sess, $1 subg                 the run's + ", cpu" $6 Add (3)
//   newest    $0 sess, #0 model $1 subg        likewise            @6 Add

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "tools/readers/chrome/import.h"
#include "tools/readers/chrome/parts.h"
#include "tools/readers/decimal.h"

namespace ringtrace::internal {
namespace {

// The runs and calling ops that one session may have open at once.
constexpr size_t kMaxOneOpenSpans = 1024;

struct OneSpan {
  uint32_t event = 0;
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  bool is_run = false;
  bool calls = false;  // An op that may run a subgraph.
  uint32_t session = 0;
  uint32_t model = 0;
  std::optional<uint32_t> subgraph;  // Unknown in mid-2020.
  uint32_t index = 0;
  uint32_t fused = 1;
  absl::string_view name;
  absl::string_view backend;

  // Of equal times: the main run, an op that calls, its run, any other op.
  uint8_t Rank() const {
    if (is_run) return subgraph.value_or(0) == 0 ? 0 : 2;
    return calls ? 1 : 3;
  }

  // The rest is worked out from the times.
  OneSpan* outer = nullptr;           // An op's run, or a run's calling op.
  const OneSpan* least_op = nullptr;  // Of a run: that of the lowest index.
  int64_t busy_until_ns = 0;          // Of a run's thread, with its ops.
  uint32_t thread = 0;
  uint32_t id = kNoId;
  uint32_t token = 0;
};

// The format "one" may also hold the ops of TensorFlow Lite and ONNX.
bool IsCallingOp(absl::string_view name) {
  constexpr absl::string_view kNames[] = {"If",        "While", "Call",
                                          "Call_Once", "Loop",  "Scan"};
  return std::any_of(std::begin(kNames), std::end(kNames),
                     [name](absl::string_view known) {
                       return absl::EqualsIgnoreCase(name, known);
                     });
}

std::optional<OneSpan> ParseOneSpan(const ChromeFile& file,
                                    const ChromeEvent& event) {
  if (event.type != ChromeEvent::Type::kSpan) return std::nullopt;
  OneSpan span;
  span.begin_ns = event.begin_ns;
  span.end_ns = event.end_ns;
  span.name = file.texts[event.name];
  absl::string_view tid = file.texts[event.tid];
  if (ConsumeNumber(tid, "$", span.session, " sess, ")) {
    ConsumeNumber(tid, "#", span.model, " model ");
    if (!ConsumeNumber(tid, "$", span.subgraph.emplace(), " subg")) {
      return std::nullopt;
    }
    span.is_run = !absl::ConsumePrefix(&tid, ", ");
  } else {
    span.is_run = tid == "runtime" && span.name == "Graph";
  }
  if (span.is_run) return span;
  span.backend = tid;
  if (!ParseOpLabel(span.name, span.subgraph.has_value(), span.index,
                    span.fused)) {
    return std::nullopt;
  }
  span.calls =
      IsCallingOp(span.name) || (tid == "controlflow" && span.fused > 1);
  return span;
}

class OneSession {
 public:
  OneSession(ChromeImport& import, ChromeProcess& process, uint32_t number)
      : import_(import),
        process_(process),
        number_(number),
        id_(process.AddSession(number, "")) {
    process.SortRunsByShapes();
  }

  absl::Status Import(std::vector<OneSpan>& spans) {
    std::sort(spans.begin(), spans.end(),
              [](const OneSpan& a, const OneSpan& b) {
                return std::tuple(a.begin_ns, b.end_ns, a.Rank(), a.event) <
                       std::tuple(b.begin_ns, a.end_ns, b.Rank(), b.event);
              });
    for (OneSpan& span : spans) {
      Place(span);
      if (open_.size() > kMaxOneOpenSpans) {
        return absl::ResourceExhaustedError(absl::StrCat(
            "time ", span.begin_ns / 1000,
            ": more runs open than the limit of ", kMaxOneOpenSpans));
      }
      if (span.is_run && span.model == 0) {
        next_index_ = std::max(next_index_, span.subgraph.value_or(0) + 1);
      }
    }
    for (OneSpan& span : spans) Add(span);
    return absl::OkStatus();
  }

 private:
  // Finds what `span` is in, and a thread for it.
  void Place(OneSpan& span) {
    open_.erase(std::remove_if(open_.begin(), open_.end(),
                               [&span](const OneSpan* open) {
                                 return open->end_ns < span.begin_ns;
                               }),
                open_.end());
    for (OneSpan* open : open_) {
      if (open->is_run == span.is_run || open->end_ns < span.end_ns ||
          (!span.is_run && open->subgraph != span.subgraph)) {
        continue;
      }
      // ONE may leave out the model in an op's tid, so it only breaks ties.
      if (span.outer == nullptr || span.outer->model != span.model ||
          open->model == span.model) {
        span.outer = open;
      }
    }
    if (span.is_run) {
      span.thread = span.outer ? span.outer->thread : FreeThread(span);
    } else if (OneSpan* run = span.outer) {
      if (!run->least_op || span.index < run->least_op->index) {
        run->least_op = &span;
      }
      // The parallel executor has a thread for each backend.
      const bool beside =
          span.begin_ns < run->busy_until_ns && span.begin_ns < span.end_ns;
      span.thread = beside ? ThreadFor(span.backend) : run->thread;
      if (!beside)
        run->busy_until_ns = std::max(run->busy_until_ns, span.end_ns);
    }
    if (span.is_run || (span.calls && span.outer)) open_.push_back(&span);
  }

  uint32_t FreeThread(const OneSpan& run) {
    size_t i = 0;
    while (i < free_ns_.size() && free_ns_[i] > run.begin_ns) ++i;
    if (i == free_ns_.size()) free_ns_.emplace_back();
    free_ns_[i] = run.end_ns;
    return ThreadFor(i == 0 ? "runtime" : absl::StrCat("runtime ", i + 1));
  }

  uint32_t ThreadFor(absl::string_view name) {
    return process_.ThreadOf(absl::StrCat("$", number_, " ", name), name);
  }

  void Add(OneSpan& span) {
    if (!span.is_run && span.outer == nullptr) {
      import_.notes.Count("ops outside any run, shown as scopes");
      return process_.AddPlain(span.event);
    }
    if (span.is_run) {
      span.id = SubgraphOf(span);
      span.token = process_.AddRun();
    } else {
      const ChromeFile& file = import_.file;
      OpDetails details = file.args[file.events[span.event].args].op;
      details.backend = std::string(span.backend);
      details.fused = span.fused;
      span.id = process_.AddOp(span.outer->id, span.index, span.name, details);
      span.token = span.outer->token;
    }
    FinishedSpan& added = process_.AddSpan(span.event, span.thread);
    added.kind = span.is_run ? SpanKind::kRun : SpanKind::kOp;
    added.id = span.id;
    added.run = span.token;
    added.rank = span.Rank();
  }

  uint32_t SubgraphOf(const OneSpan& run) {
    if (run.subgraph ? run.model == 0 : run.outer == nullptr) {
      return process_.AddSubgraph(id_, run.subgraph.value_or(0), run.name);
    }
    // Those of a further model, and nameless ones, get the next free indexes.
    std::string name(run.name);
    if (!run.subgraph) {
      name = absl::StrCat("$", run.outer->index, " ", run.outer->name);
      if (run.least_op) absl::StrAppend(&name, "/", run.least_op->name);
    }
    uint32_t& id = renumbered_[{run.subgraph ? kNoId : run.outer->id, name}];
    if (id == kNoId) id = process_.AddSubgraph(id_, next_index_++, name);
    return id;
  }

  ChromeImport& import_;
  ChromeProcess& process_;
  const uint32_t number_;
  const uint32_t id_;
  std::vector<OneSpan*> open_;
  std::vector<int64_t> free_ns_;  // For each thread of outermost runs.
  uint32_t next_index_ = 0;
  std::map<std::pair<uint32_t, std::string>, uint32_t> renumbered_;
};

}  // namespace

bool IsOneEvent(const ChromeFile& file, const ChromeEvent& event) {
  const std::optional<OneSpan> span = ParseOneSpan(file, event);
  return span && span->is_run;
}

absl::Status ImportOne(ChromeImport& import) {
  const ChromeFile& file = import.file;
  std::map<std::pair<TextId, uint32_t>, std::vector<OneSpan>> sessions;
  for (uint32_t i = 0; i < file.events.size(); ++i) {
    const ChromeEvent& event = file.events[i];
    ChromeProcess& process = import.ProcessOf(event.pid);
    const std::string& name = file.texts[event.name];
    if (std::optional<OneSpan> span = ParseOneSpan(file, event)) {
      span->event = i;
      sessions[{event.pid, span->session}].push_back(*span);
    } else if (event.is_counter() && (name == "maxrss" || name == "minflt")) {
      process.AddValue(event, name, true);
      process.SampleAtEdges();
    } else {
      process.AddPlain(i);
    }
  }
  absl::Status status;
  for (auto& [key, spans] : sessions) {
    status.Update(OneSession(import, import.ProcessOf(key.first), key.second)
                      .Import(spans));
  }
  // The format "one" has a trailer if something is missing.
  if (file.other_data.contains("complete")) ReadTrailer(import);
  return status;
}

}  // namespace ringtrace::internal
