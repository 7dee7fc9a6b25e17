// Reads back what writers/timeline/chrome.cc wrote.

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "tools/readers/chrome/import.h"
#include "tools/readers/chrome/parts.h"
#include "tools/readers/decimal.h"

namespace ringtrace::internal {
namespace {

constexpr uint64_t kFirstPacketTrack = uint64_t{1} << 29;

class OwnImport {
 public:
  explicit OwnImport(ChromeImport& import)
      : import_(import), file_(import.file) {}

  absl::Status Import();

 private:
  // A pid of the file: a host process, or a session of one.
  struct OwnLane {
    ChromeProcess* process = nullptr;
    bool has_runs = false;
    uint32_t number = 0;
    bool pooled = false;
    std::string name;
    absl::flat_hash_set<TextId> tids;
  };
  // By lane, session and subgraph.
  using SubgraphKey = std::tuple<TextId, uint32_t, uint32_t>;
  struct OwnSubgraph {
    uint32_t id = kNoId;
    TextId name = 0;
    uint64_t last_run = 0;
  };
  struct OwnRun {
    uint32_t token = 0;
    uint32_t event = kNoSpan;  // Its own, if the file has it.
    uint32_t first = kNoSpan;  // The earliest in it, on a thread if any is.
    int64_t begin_ns = std::numeric_limits<int64_t>::max();
    int64_t end_ns = 0;
  };

  void Survey();
  void FindOwners();
  void Add(uint32_t index);
  void AddCounter(const ChromeEvent& event);
  void AddMissingRun(const OwnRun& run);

  bool IsRun(const ChromeEvent& event) const {
    return IsOwnEvent(file_, event) && InCategory(file_, event, "run");
  }
  // These are no work of the host's, and too little to give its spans figures.
  bool IsOffCore(const ChromeEvent& event) const {
    return InCategory(file_, event, "off_core");
  }
  SubgraphKey KeyOf(const ChromeEvent& event) const {
    const ChromeArgs& args = file_.args[event.args];
    return {event.pid, args.session.value_or(0), args.subgraph.value_or(0)};
  }
  OwnRun& RunOf(const ChromeEvent& event);
  uint32_t SubgraphOf(const ChromeEvent& event);
  uint32_t OpOf(const ChromeEvent& event);
  uint32_t ThreadOf(const ChromeEvent& event);
  absl::string_view TrackName(const ChromeEvent& event) const;
  absl::string_view DeviceName(const ChromeEvent& event) const;

  ChromeImport& import_;
  const ChromeFile& file_;
  std::map<TextId, OwnLane> lanes_;
  absl::flat_hash_map<SubgraphKey, OwnSubgraph> subgraphs_;
  absl::flat_hash_map<std::pair<SubgraphKey, uint64_t>, OwnRun> runs_;
  absl::flat_hash_map<std::tuple<TextId, TextId, uint32_t>, uint32_t> ops_;
  absl::flat_hash_map<std::pair<TextId, TextId>, uint32_t> threads_;
  absl::flat_hash_set<std::pair<TextId, absl::string_view>> track_names_;
  // No op comes after the run that holds it, as it would in a sorted file.
  bool in_written_order_ = true;
};

absl::Status OwnImport::Import() {
  Survey();
  FindOwners();
  for (uint32_t i = 0; i < file_.events.size(); ++i) Add(i);
  for (const auto& [key, run] : runs_) {
    if (run.event == kNoSpan && run.token != 0) AddMissingRun(run);
  }
  ReadTrailer(import_);
  CountSpansAcrossGaps(file_, import_.notes);

  // A span is written after its children, but for those that began with it.
  NestingRules rules = {
      0, [](const FinishedSpan& outer, const FinishedSpan& inner) {
        if (outer.begin_ns < inner.begin_ns) return inner.source < outer.source;
        return outer.kind != inner.kind && outer.kind != SpanKind::kRun;
      }};
  // A recording nests as deep as its rings are long.
  rules.max_depth = std::numeric_limits<size_t>::max();
  absl::Status status;
  for (ChromeProcess& process : import_.processes) {
    status.Update(process.Nest(rules, import_.notes));
  }
  return status;
}

void OwnImport::Survey() {
  for (const auto& [track, name] : file_.thread_names) {
    track_names_.emplace(track.first, name);
  }
  for (uint32_t i = 0; i < file_.events.size(); ++i) {
    const ChromeEvent& event = file_.events[i];
    if (IsOffCore(event)) continue;
    OwnLane& lane = lanes_[event.pid];
    if (lane.tids.insert(event.tid).second && !event.is_counter() &&
        !OnSideTrack(file_, event) &&
        ParseWhole(file_.texts[event.tid], ~uint64_t{0}) >= kFirstPacketTrack &&
        absl::StrContains(TrackName(event), " tasks")) {
      import_.notes.Say(
          "a timeline has no packets, so the nodes' tasks are shown as scopes; "
          "a capture has them");
    }
    if (!event.has_run) continue;
    lane.has_runs = true;
    lane.number = std::get<1>(KeyOf(event));
    OwnSubgraph& subgraph = subgraphs_[KeyOf(event)];
    subgraph.last_run = std::max(subgraph.last_run, event.number);
    OwnRun& run = runs_[{KeyOf(event), event.number}];
    if (IsRun(event)) {
      subgraph.name = event.name;
      if (run.event == kNoSpan) run.event = i;
    }
    const auto lateness = [this](const ChromeEvent& one) {
      return std::pair(OnSideTrack(file_, one), one.begin_ns);
    };
    if (run.event < i && IsOwnEvent(file_, event) &&
        !OnSideTrack(file_, event) &&
        event.CountSpans([&](int64_t begin_ns, int64_t end_ns) {
          return begin_ns > file_.events[run.event].begin_ns &&
                 end_ns < file_.events[run.event].end_ns;
        }) > 0) {
      in_written_order_ = false;
    }
    if (run.first == kNoSpan ||
        lateness(event) < lateness(file_.events[run.first])) {
      run.first = i;
    }
    run.begin_ns = std::min(run.begin_ns, event.begin_ns);
    run.end_ns = std::max(run.end_ns, event.end_ns);
  }
}

// The file does not say whose a session is. It goes to a host that shares a
// thread with it, or else to that of the session before, unless that host has a
// session of its number already.
void OwnImport::FindOwners() {
  ChromeProcess* previous = &import_.ProcessOf(file_.first_pid.value_or(0));
  absl::flat_hash_map<TextId, ChromeProcess*> by_thread;
  std::map<std::pair<uint64_t, TextId>, OwnLane*> sessions;
  for (auto& [pid, lane] : lanes_) {
    if (lane.has_runs) {
      sessions[{ParseWhole(file_.texts[pid], ~uint64_t{0}).value_or(0), pid}] =
          &lane;
      continue;
    }
    lane.process = &import_.ProcessOf(pid);
    for (const TextId tid : lane.tids) by_thread.emplace(tid, lane.process);
  }
  std::set<std::pair<const ChromeProcess*, uint32_t>> taken;
  for (const auto& [pid, lane] : sessions) {
    const auto title = file_.process_names.find(pid.second);
    absl::string_view name;
    if (title != file_.process_names.end()) name = title->second;
    uint32_t number = 0;
    lane->pooled = ConsumeLastNumber(name, " (sessions ", number, "+)") ||
                   ConsumeNumber(name, "sessions ", number, "+");
    if (!lane->pooled && !ConsumeLastNumber(name, " (session ", number, ")")) {
      ConsumeNumber(name, "session ", number, "");
    }
    lane->name = std::string(name);

    const auto is_free = [&taken, lane = lane](const ChromeProcess* process) {
      return taken.count({process, lane->number}) == 0;
    };
    for (const TextId tid : std::set(lane->tids.begin(), lane->tids.end())) {
      const auto host = by_thread.find(tid);
      if (host != by_thread.end() && is_free(host->second)) {
        previous = host->second;
        break;
      }
    }
    if (!is_free(previous))
      previous = &import_.processes.emplace_back(file_, 0);
    lane->process = previous;
    taken.emplace(previous, lane->number);
  }
}

void OwnImport::Add(uint32_t index) {
  const ChromeEvent& event = file_.events[index];
  if (IsOffCore(event)) return;
  if (event.is_counter()) return AddCounter(event);
  ChromeProcess& process = *lanes_[event.pid].process;
  const bool detached = file_.args[event.args].thread.has_value();
  const bool is_work = IsOwnEvent(file_, event);
  if (is_work && IsRun(event) && RunOf(event).event != index) {
    return import_.notes.Count("repeats of a run skipped");
  }
  FinishedSpan& span = process.AddSpan(index, ThreadOf(event));
  span.rank = 1;
  span.series = event.series;
  if (span.series != nullptr) {
    span.series->MapIds([&](uint32_t member) {
      const ChromeEvent& one = file_.members[member];
      return is_work ? OpOf(one) : process.NameOf(one.name);
    });
  }
  if (detached && !span.instant) span.placement = Placement::kDetached;
  if (!is_work) {
    span.id = process.NameOf(event.name);
    if (!span.instant && !InCategory(file_, event, "scope")) {
      import_.notes.Count(
          "spans of another \"cat\" or without a run, shown as scopes");
    }
    return;
  }
  const OwnRun& run = RunOf(event);
  span.run = run.token;
  span.kind = IsRun(event) ? SpanKind::kRun : SpanKind::kOp;
  span.id = IsRun(event) ? SubgraphOf(event) : OpOf(event);
  if (span.kind == SpanKind::kRun) return;
  const int64_t run_begin_ns =
      run.event == kNoSpan ? run.begin_ns : file_.events[run.event].begin_ns;
  span.early = span.begin_ns == span.end_ns && run_begin_ns < span.begin_ns;
  if (!detached && OnSideTrack(file_, event)) {
    span.placement = Placement::kDevice;
    span.ending = Ending::kEnded;
    const absl::string_view device = DeviceName(event);
    span.device = process.AddName(device);
    import_.has_estimated_ops |= device == kEstimatedTrack;
    span.late = in_written_order_ && run.event < index;
  }
  if (run.event == kNoSpan || run.event < index ||
      file_.events[run.event].tid != event.tid ||
      run_begin_ns < event.begin_ns || run_begin_ns > event.end_ns) {
    return;
  }
  // Whatever the order in the file, an op cannot hold its own run.
  std::vector<FinishedSpan>& spans = process.spans();
  size_t i = spans.size() - 1;
  if (event.series != nullptr) TakeApart(i, spans);
  for (; i < spans.size(); ++i) {
    if (spans[i].begin_ns == run_begin_ns) spans[i].rank = 2;
  }
}

void OwnImport::AddCounter(const ChromeEvent& event) {
  absl::string_view name = file_.texts[event.name];
  const absl::string_view bare = absl::StripSuffix(name, " (user)");
  const bool reserved = BuiltinCounterNamed(bare).is_usage() ||
                        BuiltinCounterNamed(name).is_board();
  lanes_[event.pid].process->AddValue(
      event, reserved ? bare : name,
      reserved && bare == name && event.type == ChromeEvent::Type::kInteger);
  if (name == "live bytes") {
    import_.notes.Say(
        "a timeline has no allocations, only counters of live bytes; a capture "
        "has them");
  }
}

// A run is written at its end, so one that was open when the file ended is
// known only by its ops.
void OwnImport::AddMissingRun(const OwnRun& run) {
  import_.notes.Count("runs whose end is not in this file, left unfinished");
  const ChromeEvent& first = file_.events[run.first];
  FinishedSpan span = {run.begin_ns, file_.last_ns, ThreadOf(first),
                       SubgraphOf(first), run.token};
  span.source = run.first;
  span.kind = SpanKind::kRun;
  span.ending = Ending::kUnfinished;
  if (OnSideTrack(file_, first) ||
      first.number < subgraphs_[KeyOf(first)].last_run) {
    span.placement = Placement::kDetached;
    span.end_ns = run.end_ns;
  }
  lanes_[first.pid].process->spans().push_back(span);
}

OwnImport::OwnRun& OwnImport::RunOf(const ChromeEvent& event) {
  OwnRun& run = runs_[{KeyOf(event), event.number}];
  if (run.token == 0) {
    ImportedRun stated = {event.number, event.warmup};
    if (run.event != kNoSpan) {
      const ChromeArgs& args = file_.args[file_.events[run.event].args];
      stated.items = args.items;
      stated.detail = args.detail;
    }
    run.token = lanes_[event.pid].process->AddRun(stated);
  }
  return run;
}

uint32_t OwnImport::SubgraphOf(const ChromeEvent& event) {
  const auto [pid, session, index] = KeyOf(event);
  OwnSubgraph& subgraph = subgraphs_[KeyOf(event)];
  if (subgraph.id != kNoId) return subgraph.id;
  const OwnLane& lane = lanes_[pid];
  const std::string& title = file_.texts[subgraph.name];
  return subgraph.id = lane.process->AddSubgraph(
             lane.process->AddSession(session, lane.name, lane.pooled), index,
             title == absl::StrCat("subgraph ", index) ? "" : title);
}

uint32_t OwnImport::OpOf(const ChromeEvent& event) {
  uint32_t& id = ops_[{event.pid, event.name, event.args}];
  if (id != kNoId) return id;
  OpDetails details = file_.args[event.args].op;
  absl::string_view name = file_.texts[event.name];
  uint32_t index = 0;
  ParseOpLabel(name, false, index, details.fused);
  return id = lanes_[event.pid].process->AddOp(SubgraphOf(event), index, name,
                                               details);
}

uint32_t OwnImport::ThreadOf(const ChromeEvent& event) {
  ChromeProcess& process = *lanes_[event.pid].process;
  if (const auto& began_on = file_.args[event.args].thread) {
    return process.ThreadOf(absl::StrCat(*began_on), "");
  }
  const auto [known, is_new] = threads_.try_emplace({event.pid, event.tid});
  if (!is_new) return known->second;
  const std::string& tid = file_.texts[event.tid];
  absl::string_view name = TrackName(event);
  if (absl::StripPrefix(name, "thread ") == tid && name != tid) name = "";
  return known->second = process.ThreadOf(tid, name);
}

absl::string_view OwnImport::TrackName(const ChromeEvent& event) const {
  const auto found = file_.thread_names.find({event.pid, event.tid});
  return found == file_.thread_names.end() ? absl::string_view()
                                           : found->second;
}

// Its further tracks are "gpu #2" and so on.
absl::string_view OwnImport::DeviceName(const ChromeEvent& event) const {
  absl::string_view name = TrackName(event);
  uint32_t side = 0;
  return ConsumeLastNumber(name, " #", side, "") &&
                 track_names_.contains(std::pair(event.pid, name))
             ? name
             : TrackName(event);
}

}  // namespace

bool IsOwnEvent(const ChromeFile& file, const ChromeEvent& event) {
  return event.has_run && event.type == ChromeEvent::Type::kSpan &&
         (InCategory(file, event, "op") || InCategory(file, event, "run"));
}

absl::Status ImportOwn(ChromeImport& import) {
  return OwnImport(import).Import();
}

}  // namespace ringtrace::internal
