#include "core/model/span_player.h"

#include <algorithm>
#include <utility>

namespace ringtrace::internal {
namespace {

// A stable sort for what is a few sorted stretches, such as one for each
// thread.
template <typename Item, typename Less>
void MergeSortedStretches(std::vector<Item>& items, Less less) {
  for (bool merged = true; merged;) {
    merged = false;
    for (auto first = items.begin(); first != items.end();) {
      const auto middle = std::is_sorted_until(first, items.end(), less);
      const auto last = std::is_sorted_until(middle, items.end(), less);
      std::inplace_merge(first, middle, last, less);
      merged |= last != items.end();
      first = last;
    }
  }
}

// The edges of the spans of the series that have begun, in the order of time.
class SeriesEdges {
 public:
  void Add(const FinishedSpan& whole, uint32_t index) {
    open_.push_back({{*whole.series, whole.begin_ns}, whole, index, false});
    open_.back().reader.Next(open_.back().span);
    std::push_heap(open_.begin(), open_.end(), Later);
  }

  template <typename Take>
  void TakeUntil(int64_t ns, Take take) {
    while (!open_.empty() && open_.front().ns() <= ns) {
      std::pop_heap(open_.begin(), open_.end(), Later);
      Open& first = open_.back();
      take(first.span, first.index, first.at_end);
      first.at_end = !first.at_end;
      if (first.at_end || first.reader.Next(first.span)) {
        std::push_heap(open_.begin(), open_.end(), Later);
      } else {
        open_.pop_back();
      }
    }
  }

 private:
  struct Open {
    int64_t ns() const { return at_end ? span.end_ns : span.begin_ns; }

    SpanSeries::Reader reader;
    FinishedSpan span;
    uint32_t index;
    bool at_end;
  };

  static bool Later(const Open& a, const Open& b) { return a.ns() > b.ns(); }

  std::vector<Open> open_;
};

}  // namespace

SpanPlayer::SpanPlayer(absl::Span<const FinishedSpan> spans,
                       absl::Span<const ThreadInfo> threads,
                       std::vector<RunState*> runs)
    : spans_(spans),
      threads_(threads),
      runs_(std::move(runs)),
      run_spans_(runs_.size()),
      measures_(spans.size()) {
  for (const FinishedSpan& span : spans_) {
    if (span.kind == SpanKind::kRun) run_spans_[span.run] = &span;
  }
  moments_.reserve(2 * spans.size());
  Measure();
  SortMoments();
}

// Walks along each thread with a stack of the open spans. As in a live process,
// a detached span is on it too, but takes no part in self times.
void SpanPlayer::Measure() {
  const auto size = static_cast<uint32_t>(spans_.size());
  std::vector<uint32_t> last_child(size);
  for (uint32_t i = 0; i < size; ++i) {
    if (spans_[i].parent != kNoSpan) last_child[spans_[i].parent] = i;
  }
  std::vector<uint32_t> open;
  std::vector<uint32_t> nested;  // Those of `open` that are not detached.
  const auto end_innermost = [&] {
    const uint32_t index = nested.back();
    nested.pop_back();
    while (!open.empty() && open.back() >= index) open.pop_back();
    AddMoment(index, true);
    const FinishedSpan& span = spans_[index];
    if (span.parent == kNoSpan) return;
    const int64_t duration_ns = span.series != nullptr
                                    ? span.series->busy_ns()
                                    : span.end_ns - span.begin_ns;
    measures_[span.parent].inner_ns += duration_ns;
    measures_[span.parent].work_ns +=
        span.kind == SpanKind::kScope ? measures_[index].work_ns : duration_ns;
  };
  for (uint32_t i = 0; i < size; ++i) {
    const FinishedSpan& span = spans_[i];
    if (span.placement == Placement::kDevice) continue;
    const bool nests = span.placement == Placement::kThread;
    const auto is_over = [&](uint32_t other) {
      return spans_[other].thread != span.thread ||
             spans_[other].end_ns <= span.begin_ns;
    };
    while (!nested.empty() && last_child[nested.back()] < i &&
           (nests || is_over(nested.back()))) {
      end_innermost();
    }
    while (!open.empty() && (nested.empty() || open.back() != nested.back()) &&
           is_over(open.back())) {
      open.pop_back();
    }
    if (!open.empty()) {
      const uint32_t below = open.back();
      const bool in_scope = spans_[below].kind == SpanKind::kScope;
      measures_[i] = {measures_[below].depth + 1,
                      in_scope ? measures_[below].around : below,
                      nests && spans_[below].begin_ns == span.begin_ns};
    }
    AddMoment(i, false);
    open.push_back(i);
    if (nests) nested.push_back(i);
  }
  while (!nested.empty()) end_innermost();
  for (uint32_t i = 0; i < size; ++i) {
    if (spans_[i].placement != Placement::kThread) AddMoment(i, true);
  }
}

// The moments of one thread must be added in their order.
void SpanPlayer::AddMoment(uint32_t index, bool is_end) {
  const FinishedSpan& span = spans_[index];
  Moment moment = {is_end ? span.end_ns : span.begin_ns, 0, 0, index, is_end};
  if (span.placement == Placement::kDevice) {
    // A device reports its ops when their run is over.
    moment.ns = run_spans_[span.run]->end_ns + (span.late ? 1 : 0);
  } else if (span.placement == Placement::kThread || !is_end) {
    moment.track = span.thread + 1;
    if (!moments_.empty() && moments_.back().track == moment.track &&
        moments_.back().ns == moment.ns) {
      moment.round = moments_.back().round;
    }
  }
  if (is_end && span.kind == SpanKind::kRun) ++moment.round;
  moments_.push_back(moment);
}

// Ties are broken as the Merger breaks them: the track of the last moment goes
// on, and the others follow by number.
void SpanPlayer::SortMoments() {
  const auto earlier = [](const Moment& a, const Moment& b) {
    return std::pair(a.ns, a.round) < std::pair(b.ns, b.round);
  };
  MergeSortedStretches(moments_, earlier);
  uint32_t track = 0;
  for (auto first = moments_.begin(); first != moments_.end();) {
    auto last = first + 1;
    while (last != moments_.end() && !earlier(*first, *last)) ++last;
    if (first->track != (last - 1)->track) {
      std::stable_sort(first, last, [track](const Moment& a, const Moment& b) {
        return std::pair(a.track != track, a.track) <
               std::pair(b.track != track, b.track);
      });
    }
    track = (last - 1)->track;
    first = last;
  }
}

const FinishedSpan* SpanPlayer::Around(uint32_t index) const {
  const uint32_t around = measures_[index].around;
  return around == kNoSpan ? nullptr : &spans_[around];
}

// The run that a span takes its time from, or null.
RunState* SpanPlayer::OuterRun(uint32_t index) const {
  const FinishedSpan* const around = Around(index);
  if (around == nullptr || runs_[around->run] == nullptr) return nullptr;
  RunState* const outer = runs_[around->run];
  // A run that overlaps one of its own subgraph is the next request, unless it
  // lies within an op.
  const bool other_subgraph = outer->subgraph_id != spans_[index].id;
  const bool nests = around->placement == Placement::kThread;
  const bool holds = around->kind == SpanKind::kOp ? nests || other_subgraph
                                                   : nests && other_subgraph;
  return holds ? outer : nullptr;
}

void SpanPlayer::BeginRuns(RunTable& table,
                           absl::FunctionRef<void(uint32_t, RunInfo&)> amend) {
  for (const Moment& moment : moments_) {
    const FinishedSpan& span = spans_[moment.span];
    if (moment.is_end || span.kind != SpanKind::kRun) continue;
    runs_[span.run] =
        table.Begin(span.run, span.id, 0, span.begin_ns, OuterRun(moment.span));
    if (runs_[span.run] != nullptr) amend(span.run, runs_[span.run]->info);
  }
}

// False if a limit kept its op or its subgraph out of the Catalog.
bool SpanPlayer::Describe(const FinishedSpan& span, uint32_t index,
                          Directory& directory, SpanEvent& event) const {
  const Measures& measures = measures_[index];
  const bool on_device = span.placement == Placement::kDevice;
  const bool is_scope = span.kind == SpanKind::kScope;
  event.kind = span.kind;
  event.placement = span.placement;
  event.ending = span.ending;
  event.tied = measures.tied && span.begin_ns == spans_[index].begin_ns;
  event.depth = measures.depth;
  event.begin_ns = span.begin_ns;
  event.end_ns = span.end_ns;
  event.self_ns =
      event.duration_ns() - (is_scope ? measures.inner_ns : measures.work_ns);
  event.thread = &threads_[(on_device ? *run_spans_[span.run] : span).thread];
  if (is_scope || on_device) {
    event.name = directory.FindName(on_device ? span.device : span.id);
  }
  const FinishedSpan* const work = is_scope ? Around(index) : &span;
  if (work == nullptr || runs_[work->run] == nullptr) return is_scope;
  event.run = &runs_[work->run]->info;
  if (work->kind == SpanKind::kOp && (!is_scope || span.instant)) {
    const Directory::Entry* op =
        directory.Find(work->id, Definition::Type::kOp);
    if (op != nullptr) event.op = op->op;
  }
  return span.kind != SpanKind::kOp || event.op != nullptr;
}

// Tells the run of an op, or the one around a nested run, of an edge.
void SpanPlayer::Cover(const FinishedSpan& span, uint32_t index,
                       bool is_end) const {
  // Null once the run has been delivered.
  const auto coverage_of = [](const RunState* run) {
    return run != nullptr ? run->coverage : nullptr;
  };
  RunState* const run =
      span.kind == SpanKind::kScope ? nullptr : runs_[span.run];
  if (span.kind == SpanKind::kOp && coverage_of(run) != nullptr) {
    if (span.placement == Placement::kDevice || span.begin_ns == span.end_ns) {
      run->coverage->Add(span.begin_ns, span.end_ns);
    } else if (is_end) {
      run->coverage->Leave(span.begin_ns, span.end_ns);
    } else {
      run->coverage->Enter(span.begin_ns);
    }
  }
  if (is_end && run != nullptr && span.placement == Placement::kThread) {
    RunState* const outer = OuterRun(index);
    if (outer != run && coverage_of(outer) != nullptr) {
      outer->coverage->Add(span.begin_ns, span.end_ns);
    }
  }
}

void SpanPlayer::Play(Trace& trace, Directory& directory, RunTable& table,
                      Sink& sink,
                      absl::FunctionRef<void(SpanEvent&)> complete) const {
  const auto take = [&](const FinishedSpan& span, uint32_t index, bool is_end) {
    Cover(span, index, is_end);
    if (!is_end) return;
    SpanEvent event;
    if (!Describe(span, index, directory, event)) {
      // The RunTable has counted a run that it refused.
      if (span.kind == SpanKind::kOp) ++trace.faults[Fault::kDropped];
      return;
    }
    if (span.ending == Ending::kUnfinished) ++trace.faults[Fault::kUnfinished];
    complete(event);
    if (span.instant) {
      sink.OnInstant(
          {{span.begin_ns, event.thread, event.run, event.op}, event.name});
    } else if (span.kind == SpanKind::kRun) {
      table.End(runs_[span.run], event);
    } else {
      sink.OnSpan(event);
    }
  };
  SeriesEdges edges;
  for (const Moment& moment : moments_) {
    edges.TakeUntil(moment.ns, take);
    const FinishedSpan& span = spans_[moment.span];
    if (span.series == nullptr) {
      take(span, moment.span, moment.is_end);
    } else if (span.placement == Placement::kDevice) {
      FinishedSpan op = span;
      SpanSeries::Reader reader(*span.series, span.begin_ns);
      while (reader.Next(op)) take(op, moment.span, true);
    } else if (!moment.is_end) {
      edges.Add(span, moment.span);
    }
  }
}

}  // namespace ringtrace::internal
