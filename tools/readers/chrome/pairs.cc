// Joins the begins and ends of a Chrome file into spans.

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "tools/readers/chrome/file.h"

namespace ringtrace::internal {
namespace {

bool IsChromeEnd(const ChromeEvent& event) {
  return event.type == ChromeEvent::Type::kEnd ||
         event.type == ChromeEvent::Type::kAsyncEnd;
}

bool IsAsyncEdge(const ChromeEvent& event) {
  return event.type == ChromeEvent::Type::kAsyncBegin ||
         event.type == ChromeEvent::Type::kAsyncEnd;
}

// Edges pair within a thread, or within an async category and id.
std::tuple<bool, TextId, uint64_t> PairingTrack(const ChromeEvent& event) {
  if (IsAsyncEdge(event)) return {true, event.category, event.number};
  return {false, event.pid, event.tid};
}

// The open begins of one track. An end closes the latest of its name.
class OpenBegins {
 public:
  void Take(ChromeEvent& edge) {
    if (!IsChromeEnd(edge)) {
      edge.ending = Ending::kUnfinished;
      all_.push_back(&edge);
      by_name_[edge.name].push_back(&edge);
    } else if (!CloseByName(edge) &&
               // Viewers ignore the name of an E, so writers get it wrong.
               !((edge.name == 0 || !IsAsyncEdge(edge)) && Close(all_, edge))) {
      ++stray_ends_;
    }
  }

  bool CloseByName(const ChromeEvent& end) {
    return end.name != 0 && Close(by_name_[end.name], end);
  }

  uint64_t stray_ends() const { return stray_ends_; }

 private:
  static bool Close(std::vector<ChromeEvent*>& begins, const ChromeEvent& end) {
    while (!begins.empty() && begins.back()->ending == Ending::kEnded) {
      begins.pop_back();
    }
    if (begins.empty()) return false;
    begins.back()->end_ns = end.begin_ns;
    begins.back()->ending = Ending::kEnded;
    return true;
  }

  // Both may still hold begins that were closed through the other.
  std::vector<ChromeEvent*> all_;
  absl::flat_hash_map<TextId, std::vector<ChromeEvent*>> by_name_;
  uint64_t stray_ends_ = 0;
};

// Whether this is a tid of ONE's on which each begin is followed by its end. In
// the format "one", threads share such a tid, so times would pair them wrongly.
bool IsPairedAsWritten(const ChromeFile& file, absl::Span<ChromeEvent*> edges) {
  if (edges.size() % 2 != 0 ||
      !absl::StrContains(file.texts[edges[0]->tid], " sess, #"))
    return false;
  for (size_t i = 0; i < edges.size(); i += 2) {
    const ChromeEvent& begin = *edges[i];
    const ChromeEvent& end = *edges[i + 1];
    if (IsChromeEnd(begin) || !IsChromeEnd(end) || begin.name != end.name ||
        end.begin_ns < begin.begin_ns) {
      return false;
    }
  }
  return true;
}

// Returns how many ends had no begin.
uint64_t PairTrack(const ChromeFile& file, absl::Span<ChromeEvent*> edges) {
  const auto earlier = [](const ChromeEvent* a, const ChromeEvent* b) {
    return a->begin_ns < b->begin_ns;
  };
  OpenBegins open;
  if (std::is_sorted(edges.begin(), edges.end(), earlier) ||
      IsPairedAsWritten(file, edges)) {
    for (ChromeEvent* edge : edges) open.Take(*edge);
    return open.stray_ends();
  }
  // Here the order of edges at one time means little. A named end goes before
  // the begins if it closes an earlier span, and else after them.
  std::stable_sort(edges.begin(), edges.end(), earlier);
  std::vector<ChromeEvent*> later;
  for (size_t first = 0, last = 0; first < edges.size(); first = last) {
    later.clear();
    for (; last < edges.size() && !earlier(edges[first], edges[last]); ++last) {
      if (!IsChromeEnd(*edges[last]) || !open.CloseByName(*edges[last])) {
        later.push_back(edges[last]);
      }
    }
    for (const bool named_ends : {false, true}) {
      for (ChromeEvent* edge : later) {
        if (named_ends == (IsChromeEnd(*edge) && edge->name != 0)) {
          open.Take(*edge);
        }
      }
    }
  }
  return open.stray_ends();
}

// Async spans of one id that overlap.
struct AsyncTree {
  int64_t end_ns = 0;
  std::vector<ChromeEvent*> spans;
};

// `edges` are those of one id, paired and in the order of time.
void FindAsyncTrees(absl::Span<ChromeEvent*> edges,
                    std::multimap<int64_t, AsyncTree>& by_begin) {
  AsyncTree tree;
  const auto finish = [&] {
    if (tree.spans.size() > 1) by_begin.emplace(tree.spans[0]->begin_ns, tree);
    tree = {};
  };
  for (ChromeEvent* span : edges) {
    if (IsChromeEnd(*span) || span->ending != Ending::kEnded) continue;
    if (span->begin_ns >= tree.end_ns) finish();
    tree.spans.push_back(span);
    tree.end_ns = std::max(tree.end_ns, span->end_ns);
  }
  finish();
}

// Each tree takes a tid that is free, so there are no more than ran at once.
void GiveTreesTracks(const std::multimap<int64_t, AsyncTree>& by_begin,
                     ChromeFile& file) {
  std::multimap<int64_t, TextId> by_end;
  for (const auto& [begin_ns, tree] : by_begin) {
    auto tid = static_cast<TextId>(file.texts.size());
    if (!by_end.empty() && by_end.begin()->first <= begin_ns) {
      tid = by_end.extract(by_end.begin()).mapped();
    } else {
      file.texts.push_back(absl::StrCat("async ", by_end.size() + 1));
    }
    by_end.emplace(tree.end_ns, tid);
    for (ChromeEvent* span : tree.spans) {
      span->type = ChromeEvent::Type::kSpan;
      span->pid = tree.spans[0]->pid;
      span->tid = tid;
    }
  }
}

}  // namespace

void PairChromeEvents(ChromeFile& file, Notes& notes, FaultCounts& faults) {
  using Type = ChromeEvent::Type;
  std::deque<ChromeEvent>& events = file.events;
  std::vector<ChromeEvent*> edges;
  int64_t first_ns = 0;
  for (ChromeEvent& event : events)
    first_ns = std::min(first_ns, event.begin_ns);
  if (first_ns < 0)
    notes.Say("times were negative, and now count from the first");
  for (ChromeEvent& event : events) {
    event.begin_ns -= first_ns;
    event.end_ns -= first_ns;
    file.last_ns = std::max(file.last_ns, event.end_ns);
    if (event.type >= Type::kBegin) edges.push_back(&event);
  }

  const auto by_track = [](const ChromeEvent* a, const ChromeEvent* b) {
    return PairingTrack(*a) < PairingTrack(*b);
  };
  std::stable_sort(edges.begin(), edges.end(), by_track);
  std::multimap<int64_t, AsyncTree> trees;
  for (size_t first = 0, last = 0; first < edges.size(); first = last) {
    while (last < edges.size() && !by_track(edges[first], edges[last])) ++last;
    const absl::Span<ChromeEvent*> track(&edges[first], last - first);
    const uint64_t stray = PairTrack(file, track);
    if (IsAsyncEdge(*track[0])) FindAsyncTrees(track, trees);
    faults[Fault::kBadEnd] += stray;
    notes.Count("ends without a begin skipped", stray);
  }
  GiveTreesTracks(trees, file);

  events.erase(std::remove_if(events.begin(), events.end(), IsChromeEnd),
               events.end());
  for (ChromeEvent& event : events) {
    if (event.type == Type::kBegin) event.type = Type::kSpan;
    if (event.type == Type::kAsyncBegin) event.type = Type::kAsyncSpan;
    // Only our own files say when a span was given up.
    if (event.ending == Ending::kUnfinished && event.end_ns == event.begin_ns &&
        !event.has_run) {
      event.end_ns = file.last_ns;
      notes.Count("spans without an end, left out of the statistics");
    }
  }
}

}  // namespace ringtrace::internal
