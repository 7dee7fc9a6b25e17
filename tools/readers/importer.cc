#include "tools/readers/importer.h"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <numeric>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/model/span_player.h"
#include "core/model/timebase.h"
#include "core/stats/histogram.h"

namespace ringtrace::internal {
namespace {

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

}  // namespace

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
  runs_.push_back(run);
  return static_cast<uint32_t>(runs_.size() - 1);
}

void Importer::AddGpuOp(uint32_t op, uint32_t run, int64_t begin_ns,
                        int64_t end_ns) {
  FinishedSpan span = {begin_ns, end_ns, 0, op, run, AddName(kGpuBackend)};
  span.kind = SpanKind::kOp;
  span.placement = Placement::kDevice;
  spans_.push_back(span);
}

void Importer::AddKernel(uint32_t launch, int64_t begin_ns, int64_t end_ns) {
  const auto [known, is_first] =
      kernel_spans_.try_emplace(launch, spans_.size());
  if (!is_first) {
    FinishedSpan& span = spans_[known->second];
    const int64_t sum_ns = std::min(
        SaturatingAdd(span.end_ns - span.begin_ns, end_ns - begin_ns), kLastNs);
    span.begin_ns = std::min({span.begin_ns, begin_ns, kLastNs - sum_ns});
    span.end_ns = span.begin_ns + sum_ns;
    return;
  }
  uint32_t& op = kernel_ops_[spans_[launch].id];
  if (op == kNoId) {
    Definition twin = DefinitionOf(spans_[launch].id);
    twin.op.backend = kGpuBackend;
    // The launch does none of the arithmetic.
    DefinitionOf(spans_[launch].id).op.flops = 0;
    op = Define(std::move(twin));
  }
  AddGpuOp(op, spans_[launch].run, begin_ns, end_ns);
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
void Importer::AddDefinitions(const ProcessDef* process,
                              Directory& directory) const {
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
  for (const size_t i : order) {
    if (definitions_[i].id == kNoId) continue;  // It was split or pooled.
    directory.Add(process, definitions_[i], pooled_[i]);
  }
}

absl::Status Importer::Nest(const NestingRules& rules, Notes& notes) {
  nested_ = true;
  const Misfits misfits = NestSpans(spans_, rules);
  if (misfits.too_deep_ns) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "time ", *misfits.too_deep_ns / 1000,
        ": spans nest deeper than the limit of ", rules.max_depth));
  }
  notes.Count(
      "spans that cross the end of another on their thread, and so take no "
      "part in its self time",
      misfits.crossing);
  return absl::OkStatus();
}

absl::Status Importer::Play(ReadContext& context) {
  if (!nested_) {
    // Begin and duration were each rounded to a nanosecond.
    absl::Status status = Nest({1, nullptr}, context.notes);
    if (!status.ok()) return status;
  }
  if (by_shapes_) SplitSubgraphs();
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
  for (const FinishedSpan& span : spans_) {
    first_ns = std::min(first_ns, span.begin_ns);
    last_ns = std::max(last_ns, span.end_ns);
  }
  first_ns = std::min(first_ns, last_ns);
  process_.ticks_are_ns = true;
  process_.start = {static_cast<uint64_t>(first_ns), first_ns};
  context.trace.now_ns = std::max(context.trace.now_ns, last_ns);
  SendEvents(context);
  return absl::OkStatus();
}

void Importer::SendEvents(ReadContext& context) const {
  Catalog& catalog = context.trace.catalog;
  const ProcessDef* const process = catalog.AddProcess(process_);
  // Perfetto's ids come from the slots of names, so these and the empty name
  // are added at the same points as the Assembler adds them.
  for (const auto name : {kPeakRssName, kMinorFaultsName, kRssName}) {
    catalog.AddName(name);
  }
  std::vector<ThreadInfo> threads;
  threads.reserve(threads_.size());
  for (const Thread& thread : threads_) {
    threads.push_back({process, thread.tid, catalog.AddName(thread.name)});
  }
  Directory directory(context.trace);
  AddDefinitions(process, directory);
  catalog.AddName("");

  RunTable table(context.trace, directory, context.sink,
                 context.options.warmup.value_or(0));
  SpanPlayer player(spans_, threads, std::vector<RunState*>(runs_.size()));
  player.BeginRuns(table, [&](uint32_t index, RunInfo& run) {
    const ImportedRun& stated = runs_[index];
    run.number = stated.number.value_or(run.number);
    run.items = stated.items;
    if (run.outermost()) run.detail = stated.detail;
    if (!context.options.warmup) run.warmup = stated.warmup;
  });

  RisingCounter maxrss(cut_);
  RisingCounter minflt(cut_);
  for (const ImportedCounter& counter : counters_) {
    const auto* value = std::get_if<int64_t>(&counter.value);
    if (!counter.builtin || value == nullptr) continue;
    const auto id = directory.FindName(counter.name)->as_counter.id;
    const auto size = static_cast<uint64_t>(std::max<int64_t>(*value, 0));
    if (id == BuiltinCounter::kPeakRssKb) maxrss.Add(counter.ns, size);
    if (id == BuiltinCounter::kMinorFaults) minflt.Add(counter.ns, size);
  }
  auto next = counters_.begin();
  const auto send_counters = [&](int64_t until_ns) {
    for (; next != counters_.end() && next->ns <= until_ns; ++next) {
      context.sink.OnCounter({next->ns, process, directory.FindName(next->name),
                              next->value, next->builtin});
    }
  };
  player.Play(
      context.trace, directory, table, context.sink, [&](SpanEvent& span) {
        send_counters(span.end_ns);
        maxrss.Bracket(span, span.before.maxrss_kb, span.after.maxrss_kb);
        span.sampled =
            minflt.Bracket(span, span.before.minflt, span.after.minflt) &&
            sampled_at_edges_ && span.ending == Ending::kEnded;
      });
  table.Settle();
  send_counters(std::numeric_limits<int64_t>::max());
}

}  // namespace ringtrace::internal
