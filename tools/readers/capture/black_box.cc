// A ring holds only its latest records, so most of the work here is to start
// them at a point from which they make sense.

#include "tools/readers/capture/black_box.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/model/assembler.h"
#include "core/system/guarded_fd.h"
#include "tools/readers/capture/black_box_files.h"

namespace ringtrace::internal {
namespace {

using TokenSet = absl::flat_hash_set<uint32_t>;
using BoxBegin = OpenSpans::Begin;

uint32_t TokenOf(const BoxBegin& begin) {
  return TokenOpenedBy(begin.records, begin.records + begin.size);
}

uint32_t TokenAt(const BoxedRing& ring, size_t i) {
  return TokenOpenedBy(&ring.records[i],
                       ring.records.data() + ring.records.size());
}

// What was open in a ring before `position`, and still was at the last sweep.
std::vector<BoxBegin> OpenBefore(const BoxContent& box, uint32_t ring,
                                 uint64_t position) {
  std::vector<BoxBegin> open;
  for (const BoxBegin& begin : box.open) {
    if (begin.ring == ring && begin.position < position) open.push_back(begin);
  }
  std::sort(open.begin(), open.end(), [](const BoxBegin& a, const BoxBegin& b) {
    return a.position < b.position;
  });
  return open;
}

// Removes all up to the last end whose begin is gone, since what is nested in
// that span would pass for outermost; and the records of an unknown thread.
void CutToWhole(const BoxContent& box, const TokenSet& begun, uint32_t number,
                BoxedRing& ring) {
  std::vector<BoxBegin> older = OpenBefore(box, number, ring.first);
  bool known_thread =
      std::any_of(older.begin(), older.end(), [](const BoxBegin& begin) {
        return begin.records[0].kind() == Kind::kThread;
      });
  std::vector<BoxBegin> stack;
  size_t cut = 0;
  for (size_t i = 0; i < ring.records.size(); ++i) {
    const Record& record = ring.records[i];
    // Those were open at the last sweep, so no earlier end can be theirs.
    if (ring.first + i >= ring.swept) {
      stack.insert(stack.begin(), older.begin(), older.end());
      older.clear();
    }
    known_thread |= record.kind() == Kind::kThread;
    const bool whole =
        FollowScopedSpans({number, 0, {record}, 1}, stack) && known_thread &&
        (record.kind() != Kind::kClose || begun.contains(record.arg));
    if (!whole || (i == cut && record.kind() == Kind::kMore)) cut = i + 1;
  }
  ring.records.erase(ring.records.begin(),
                     ring.records.begin() + static_cast<ptrdiff_t>(cut));
  ring.first += cut;
}

// The records of a ring to replay. A span whose end was read, and is gone, must
// not pass for open.
std::vector<Record> RecordsToReplay(const BoxContent& box, uint32_t number,
                                    const BoxedRing& ring,
                                    const TokenSet& open_or_closed) {
  std::vector<Record> records;
  for (const BoxBegin& begin : OpenBefore(box, number, ring.first)) {
    records.insert(records.end(), begin.records, begin.records + begin.size);
  }
  bool skipping = false;
  for (size_t i = 0; i < ring.records.size(); ++i) {
    if (ring.records[i].kind() != Kind::kMore) {
      const uint32_t token = TokenAt(ring, i);
      skipping = token != 0 && ring.first + i < ring.swept &&
                 !open_or_closed.contains(token);
    }
    if (!skipping) records.push_back(ring.records[i]);
  }
  return records;
}

// The tick of the last op, if `records` have ops and no run. Otherwise 0.
uint64_t LastOpOfWorker(const std::vector<Record>& records) {
  uint64_t ticks = 0;
  for (const Record& record : records) {
    const Kind kind = record.kind();
    if (kind == Kind::kRun || kind == Kind::kOpenRun) return 0;
    if (kind == Kind::kOp || kind == Kind::kOpenOp) ticks = record.value;
  }
  return ticks;
}

// The time from which the rings of workers are whole. An earlier run would seem
// to have had no ops. `last_lost_op` is of the workers of which nothing is
// left.
int64_t WorkersHorizonNs(const BoxContent& box, uint64_t last_lost_op) {
  Timebase timebase;
  timebase.Start(box.process.start, box.process.ticks_are_ns);
  timebase.Advance(box.sweep.cutoff);
  int64_t horizon_ns = last_lost_op != 0 ? timebase.ToNs(last_lost_op) : 0;
  for (const auto& [number, ring] : box.rings) {
    if (ring.first == 0) continue;
    TokenSet own_runs;
    for (const BoxBegin& begin : OpenBefore(box, number, ring.first)) {
      own_runs.insert(begin.records[0].arg);
    }
    for (const Record& record : ring.records) {
      const Kind kind = record.kind();
      if (kind == Kind::kRun || kind == Kind::kOpenRun)
        own_runs.insert(record.arg);
      if ((kind == Kind::kOp || kind == Kind::kOpenOp) &&
          !own_runs.contains(record.arg)) {
        horizon_ns = std::max(horizon_ns, timebase.ToNs(ring.records[0].value));
        break;
      }
    }
  }
  return horizon_ns;
}

// Gives runs the numbers that they had in the process, and leaves out ended
// spans from before the horizon.
class Renumberer final : public Sink {
 public:
  Renumberer(Sink& sink, int64_t horizon_ns)
      : sink_(sink), horizon_ns_(horizon_ns) {}

  // The runs begun by the last sweep, less those that will be replayed.
  void CountLostRuns(BoxContent& box);

  void OnSpan(const SpanEvent& span) override {
    if (span.begin_ns < horizon_ns_ && span.ending != Ending::kUnfinished)
      return;
    sink_.OnSpan(Renumbered(span));
  }
  void OnInstant(const InstantEvent& instant) override {
    sink_.OnInstant(Renumbered(instant));
  }
  void OnCounter(const CounterEvent& counter) override {
    sink_.OnCounter(counter);
  }
  void OnMemory(const MemoryEvent& memory) override { sink_.OnMemory(memory); }
  void OnPacket(const PacketEvent& packet) override { sink_.OnPacket(packet); }

 private:
  template <typename Event>
  Event Renumbered(Event event) {
    if (event.run == nullptr) return event;
    run_ = *event.run;
    run_.number += lost_[{run_.session, run_.subgraph->index}];
    event.run = &run_;
    return event;
  }

  Sink& sink_;
  const int64_t horizon_ns_;
  std::map<std::pair<uint32_t, uint32_t>, uint64_t> lost_;
  RunInfo run_;
};

void Renumberer::CountLostRuns(BoxContent& box) {
  const auto replayed = [&box](const Record& record) {
    if (record.kind() != Kind::kRun && record.kind() != Kind::kOpenRun) return;
    uint64_t& runs = box.runs[record.id()];
    if (runs > 0) --runs;
  };
  for (const auto& [number, ring] : box.rings) {
    for (const BoxBegin& begin : OpenBefore(box, number, ring.first)) {
      replayed(begin.records[0]);
    }
    for (size_t i = 0; i < ring.records.size() && ring.first + i < ring.swept;
         ++i) {
      replayed(ring.records[i]);
    }
  }
  std::map<uint32_t, uint32_t> session_numbers;
  for (const Definition& definition : box.definitions) {
    if (definition.type == Definition::Type::kSession) {
      session_numbers[definition.id] = definition.index;
    } else if (definition.type == Definition::Type::kSubgraph) {
      lost_[{session_numbers[definition.parent], definition.index}] =
          box.runs[definition.id];
    }
  }
}

// Returns how many records the rings have lost, and sets `last_lost_op` for
// WorkersHorizonNs.
uint64_t CutRings(BoxContent& box, uint64_t& last_lost_op) {
  TokenSet begun;
  for (const BoxBegin& begin : box.open) begun.insert(TokenOf(begin));
  bool wrapped = false;
  for (const auto& [number, ring] : box.rings) {
    wrapped |= ring.first > 0;
    for (size_t i = 0; i < ring.records.size(); ++i)
      begun.insert(TokenAt(ring, i));
  }
  uint64_t lost = 0;
  for (auto& [number, ring] : box.rings) {
    const uint64_t last_op = LastOpOfWorker(ring.records);
    if (wrapped) CutToWhole(box, begun, number, ring);
    if (ring.records.empty()) last_lost_op = std::max(last_lost_op, last_op);
    lost += ring.first;
  }
  return lost;
}

absl::Status RecoverOne(const std::string& folder, uint64_t warmup,
                        Trace& trace, Sink& sink,
                        std::vector<std::string>& notes) {
  BoxContent box;
  if (absl::Status loaded = LoadBlackBox(folder, box, notes); !loaded.ok()) {
    return loaded;
  }
  if (box.sweep.faults[Fault::kDropped] > 0) {
    notes.push_back(
        folder +
        ": a ring was full at times, so spans that were open may be missing");
  }
  uint64_t last_lost_op = 0;
  const uint64_t lost = CutRings(box, last_lost_op);
  TokenSet open_or_closed;
  for (const BoxBegin& begin : box.open) open_or_closed.insert(TokenOf(begin));
  for (const auto& [number, ring] : box.rings) {
    for (const Record& record : ring.records) {
      if (record.kind() == Kind::kClose) open_or_closed.insert(record.arg);
    }
    if (ring.first <= ring.swept) continue;
    notes.push_back(folder +
                    ": a ring had overtaken the last saved state, so "
                    "run numbers may be low and open spans missing");
  }

  Renumberer renumberer(sink, WorkersHorizonNs(box, last_lost_op));
  renumberer.CountLostRuns(box);
  const FaultCounts before = trace.faults;
  Assembler assembler(trace, renumberer, lost == 0 ? warmup : 0);
  assembler.OnStart(box.process);
  for (const Definition& definition : box.definitions) {
    assembler.OnDefinition(definition);
  }
  for (const auto& [number, ring] : box.rings) {
    assembler.OnRecords(number,
                        RecordsToReplay(box, number, ring, open_or_closed));
  }
  assembler.OnSweep(box.sweep);
  assembler.OnCheckpoint(Checkpoint::kFinal);
  if (lost == 0) return {};

  // What refers to a lost record is no misuse.
  for (const Fault fault :
       {Fault::kBadHandle, Fault::kBadEnd, Fault::kUnknownFree}) {
    trace.faults[fault] = before[fault];
  }
  ++trace.faults[Fault::kDamagedInput];
  notes.push_back(absl::StrCat(folder, ": holds the latest events only; ", lost,
                               " earlier records were overwritten"));
  if (warmup > 0) {
    notes.push_back(folder +
                    ": its start is lost, so no run is left out as a warm-up");
  }
  return {};
}

bool IsAlive(const std::string& folder) {
  const GuardedFd file = GuardedFd::Open(folder + "/lock", O_RDONLY);
  struct flock whole = {};
  whole.l_type = F_WRLCK;
  return fcntl(file.Get(), F_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
}

}  // namespace

absl::Status RecoverBlackBox(const std::string& dir, uint64_t warmup,
                             Trace& trace, Sink& sink,
                             std::vector<std::string>& notes) {
  namespace fs = std::filesystem;
  std::vector<std::string> folders;
  std::error_code error;
  for (fs::directory_iterator entry(dir, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name == "definitions.jsonl") folders.push_back(dir);
    if (absl::StartsWith(name, "ringtrace-") &&
        fs::is_directory(entry->status(error))) {
      folders.push_back(entry->path());
    }
  }
  if (error) return absl::NotFoundError(dir + ": " + error.message());
  std::sort(folders.begin(), folders.end());

  std::string why = dir + ": no black box here; a clean exit leaves none";
  bool recovered = false;
  for (const std::string& folder : folders) {
    const absl::Status status =
        IsAlive(folder)
            ? absl::UnavailableError(folder + ": its process is still running")
            : RecoverOne(folder, warmup, trace, sink, notes);
    recovered |= status.ok();
    if (status.ok()) continue;
    why = std::string(status.message());
    if (folders.size() > 1) notes.push_back(why);
  }
  return recovered ? absl::OkStatus() : absl::NotFoundError(why);
}

}  // namespace ringtrace::internal
