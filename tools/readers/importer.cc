#include "tools/readers/importer.h"

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <tuple>
#include <type_traits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/model/assembler.h"

namespace ringtrace::internal {

// The values of a counter that never falls, in order of time.
class RisingCounter {
 public:
  // If `cut`, it may have risen after its last value.
  explicit RisingCounter(bool cut) : cut_(cut) {}

  void Add(int64_t ns, uint64_t value) { samples_.emplace_back(ns, value); }

  // The closest bounds, and whether they were sampled at just those times. A
  // bound that is not known is 0.
  bool Bracket(const SpanEvent& span, uint64_t& before, uint64_t& after) const {
    if (samples_.empty()) return false;
    auto low = First(span.begin_ns);
    auto high = First(span.end_ns + 1);
    const bool at_begin = low != samples_.end() && low->first == span.begin_ns;
    const bool at_end =
        high != samples_.begin() && (high - 1)->first == span.end_ns;
    before = at_begin                  ? low->second
             : low == samples_.begin() ? 0
                                       : (low - 1)->second;
    const bool past_last = !at_end && high == samples_.end();
    after =
        past_last && cut_ ? 0 : (at_end || past_last ? high - 1 : high)->second;
    return at_begin && at_end;
  }

 private:
  using Samples = std::vector<std::pair<int64_t, uint64_t>>;

  Samples::const_iterator First(int64_t ns) const {
    return std::lower_bound(samples_.begin(), samples_.end(),
                            Samples::value_type(ns, 0));
  }

  bool cut_;
  Samples samples_;
};

namespace {

// The Assembler's RunInfo is the start of a RunState.
uint32_t TokenOf(const RunInfo& run) {
  static_assert(std::is_standard_layout_v<RunState> &&
                offsetof(RunState, info) == 0);
  return reinterpret_cast<const RunState&>(run).token;
}

}  // namespace

// Adds to the Assembler's events what the file knows and no record can say.
class Importer::Restorer final : public Sink {
 public:
  Restorer(const Importer& importer, ReadContext& context)
      : importer_(importer),
        trace_(context.trace),
        sink_(context.sink),
        as_stated_(!context.options.warmup) {}

  void Start(const ProcessDef* process) {
    process_ = process;
    for (const Thread& thread : importer_.threads_) {
      threads_.push_back(
          {process, thread.tid, trace_.catalog.AddName(thread.name)});
    }
    for (const ImportedSpan& span : importer_.spans_) {
      if (span.ending == Ending::kEnded) continue;
      Doubt& doubt =
          doubts_[{span.thread, span.kind, span.begin_ns, span.end_ns}];
      doubt = {span.ending, doubt.spans + 1};
    }
    for (const ImportedCounter& counter : importer_.counters_) {
      const auto* value = std::get_if<int64_t>(&counter.value);
      if (!counter.builtin || value == nullptr) continue;
      const BuiltinCounter::Id id = BuiltinCounterNamed(TextOf(counter)).id;
      const auto size = static_cast<uint64_t>(std::max<int64_t>(*value, 0));
      if (id == BuiltinCounter::kPeakRssKb) maxrss_.Add(counter.ns, size);
      if (id == BuiltinCounter::kMinorFaults) minflt_.Add(counter.ns, size);
    }
  }

  void OnSpan(const SpanEvent& assembled) override {
    SendCounters(assembled.end_ns);
    SpanEvent span = assembled;
    const uint32_t thread =
        span.placement == Placement::kDevice
            ? importer_.spans_[importer_.runs_[TokenOf(*span.run)].span].thread
            : span.thread->tid;
    span.thread = &threads_[thread];
    span.run = Restored(span.run);
    const auto doubt =
        doubts_.find({thread, span.kind, span.begin_ns, span.end_ns});
    if (doubt != doubts_.end() && span.ending == Ending::kEnded) {
      span.ending = doubt->second.ending;
      if (span.ending == Ending::kUnfinished) {
        ++trace_.faults[Fault::kUnfinished];
      }
      if (--doubt->second.spans == 0) doubts_.erase(doubt);
    }
    maxrss_.Bracket(span, span.before.maxrss_kb, span.after.maxrss_kb);
    span.sampled =
        minflt_.Bracket(span, span.before.minflt, span.after.minflt) &&
        importer_.sampled_at_edges_ && span.ending == Ending::kEnded;
    sink_.OnSpan(span);
  }

  void OnInstant(const InstantEvent& assembled) override {
    SendCounters(assembled.ns);
    InstantEvent instant = assembled;
    instant.thread = &threads_[instant.thread->tid];
    instant.run = Restored(instant.run);
    sink_.OnInstant(instant);
  }

  void SendCounters(int64_t until_ns) {
    const std::vector<ImportedCounter>& counters = importer_.counters_;
    for (; sent_ < counters.size() && counters[sent_].ns <= until_ns; ++sent_) {
      const ImportedCounter& counter = counters[sent_];
      sink_.OnCounter({counter.ns, process_,
                       trace_.catalog.AddName(TextOf(counter)), counter.value,
                       counter.builtin});
    }
  }

 private:
  struct Doubt {
    Ending ending = Ending::kEnded;
    uint32_t spans = 0;
  };

  const std::string& TextOf(const ImportedCounter& counter) const {
    return importer_.definitions_[counter.name - kFirstId].name;
  }

  const RunInfo* Restored(const RunInfo* assembled) {
    if (assembled == nullptr) return nullptr;
    const Run& stated = importer_.runs_[TokenOf(*assembled)];
    run_ = *assembled;
    run_.number = stated.number.value_or(run_.number);
    run_.items = stated.items;
    if (as_stated_) run_.warmup = stated.warmup;
    return &run_;
  }

  const Importer& importer_;
  Trace& trace_;
  Sink& sink_;
  const bool as_stated_;  // The file says which runs are warm-ups.
  const ProcessDef* process_ = nullptr;
  std::vector<ThreadInfo> threads_;
  // Spans that did not simply end, by thread, kind and times.
  absl::flat_hash_map<std::tuple<uint32_t, SpanKind, int64_t, int64_t>, Doubt>
      doubts_;
  RisingCounter maxrss_{importer_.cut_};
  RisingCounter minflt_{importer_.cut_};
  size_t sent_ = 0;
  RunInfo run_;
};

uint32_t Importer::AddName(absl::string_view text) {
  return Define(
      {Definition::Type::kName, kNoId, kNoId, 0, std::string(text), {}});
}

uint32_t Importer::AddSession(uint32_t number, absl::string_view name,
                              bool pooled) {
  return Define(
      {Definition::Type::kSession, kNoId, kNoId, number, std::string(name), {}},
      pooled);
}

uint32_t Importer::AddSubgraph(uint32_t session, uint32_t index,
                               absl::string_view name) {
  return Define({Definition::Type::kSubgraph,
                 kNoId,
                 session,
                 index,
                 std::string(name),
                 {}});
}

uint32_t Importer::AddOp(uint32_t subgraph, uint32_t index,
                         absl::string_view name, const OpDetails& details) {
  return Define({Definition::Type::kOp, kNoId, subgraph, index,
                 std::string(name), details});
}

uint32_t Importer::AddThread(uint32_t tid, absl::string_view name) {
  threads_.push_back({tid, std::string(name)});
  return static_cast<uint32_t>(threads_.size() - 1);
}

uint32_t Importer::AddRun(const ImportedRun& run) {
  runs_.push_back({run});
  return static_cast<uint32_t>(runs_.size() - 1);
}

uint32_t Importer::Define(Definition definition, bool pooled) {
  const auto [known, is_new] = ids_.try_emplace(
      absl::StrCat(static_cast<int>(definition.type), " ", definition.parent,
                   " ",
                   OpKey(definition.index, definition.name, definition.op)),
      kFirstId + static_cast<uint32_t>(definitions_.size()));
  if (is_new) {
    definition.id = known->second;
    definitions_.push_back(std::move(definition));
    pooled_.push_back(pooled);
  }
  return known->second;
}

// In an order that does not depend on that of the file's events.
void Importer::SendDefinitions(RecordSink& sink) {
  std::vector<size_t> order(definitions_.size());
  std::iota(order.begin(), order.end(), 0);
  const auto key = [this](size_t i) {
    const Definition& definition = definitions_[i];
    const uint32_t parent = definition.parent;
    return std::tuple<Definition::Type, bool, uint32_t, uint32_t,
                      absl::string_view>(
        definition.type, pooled_[i],
        parent == kNoId ? 0 : definitions_[parent - kFirstId].index,
        definition.index, definition.name);
  };
  std::stable_sort(order.begin(), order.end(),
                   [&key](size_t a, size_t b) { return key(a) < key(b); });
  Definition ended = {
      Definition::Type::kSessionEnd, kNoId, kNoId, 0, "", {}, ~uint64_t{0}};
  bool pooling = false;
  for (const size_t i : order) {
    if (definitions_[i].id == kNoId) continue;  // PoolShapes replaced it.
    if (pooled_[i] && !std::exchange(pooling, true)) {
      // The Directory pools sessions once so many have ended.
      if (ended.id == kNoId) {
        ended.id = kLastId;
        sink.OnDefinition(
            {Definition::Type::kSession, kLastId, kNoId, 0, "", {}});
      }
      for (size_t n = 0; n < Directory::kMaxEndedSessions; ++n) {
        sink.OnDefinition(ended);
      }
    }
    sink.OnDefinition(definitions_[i]);
    if (definitions_[i].type == Definition::Type::kSession) {
      ended.id = definitions_[i].id;
    }
  }
}

absl::Status Importer::Nest(const NestingRules& rules, Notes& notes) {
  nested_ = true;
  const absl::StatusOr<uint64_t> detached = NestSpans(spans_, rules);
  notes.Count(
      "spans that cross the end of another on their thread, and so take no "
      "part in its self time",
      detached.value_or(0));
  return detached.status();
}

void Importer::FindRuns() {
  for (uint32_t i = 0; i < spans_.size(); ++i) {
    const ImportedSpan& span = spans_[i];
    if (span.kind != SpanKind::kRun) continue;
    runs_[span.run].span = i;
    uint32_t outer = span.parent;
    while (outer != kNoSpan && spans_[outer].kind == SpanKind::kScope) {
      outer = spans_[outer].parent;
    }
    if (outer != kNoSpan && spans_[outer].id == span.id) {
      runs_[spans_[outer].run].in_flight = true;
    }
  }
}

absl::Status Importer::Play(ReadContext& context) {
  if (threads_.size() >= Assembler::kMaxStreams) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "process ", process_.pid, ": more threads than the limit of ",
        Assembler::kMaxStreams - 1));
  }
  if (!nested_) {
    // Begin and duration were each rounded to a nanosecond.
    absl::Status status = Nest({1, nullptr}, context.notes);
    if (!status.ok()) return status;
  }
  FindRuns();
  PoolShapes();
  const auto moment = [](const ImportedCounter& counter) {
    // Of the usage samples of one time, the highest was the last.
    const auto* value = std::get_if<int64_t>(&counter.value);
    return std::pair(counter.ns, counter.builtin && value ? *value : 0);
  };
  std::stable_sort(counters_.begin(), counters_.end(),
                   [&moment](const auto& a, const auto& b) {
                     return moment(a) < moment(b);
                   });
  int64_t first_ns = std::numeric_limits<int64_t>::max();
  int64_t last_ns = 0;
  for (const ImportedCounter& counter : counters_) {
    process_.has_usage |= counter.builtin;
    first_ns = std::min(first_ns, counter.ns);
    last_ns = counter.ns;
  }
  for (const ImportedSpan& span : spans_) {
    first_ns = std::min(first_ns, span.begin_ns);
    last_ns = std::max(last_ns, span.end_ns);
  }
  first_ns = std::min(first_ns, last_ns);
  process_.ticks_are_ns = true;
  process_.start = {static_cast<uint64_t>(first_ns), first_ns};

  Restorer restorer(*this, context);
  Assembler assembler(context.trace, restorer,
                      context.options.warmup.value_or(0));
  assembler.OnStart(process_);
  restorer.Start(&context.trace.catalog.processes().back());
  SendDefinitions(assembler);
  SendRecords(assembler);
  Sweep sweep;
  sweep.cutoff = {static_cast<uint64_t>(last_ns), last_ns};
  assembler.OnSweep(sweep);
  assembler.OnCheckpoint(Checkpoint::kFinal);
  restorer.SendCounters(last_ns);
  return absl::OkStatus();
}

}  // namespace ringtrace::internal
