#include "tools/readers/chrome/event_list.h"

#include "tools/readers/chrome/import.h"

namespace ringtrace::internal {

void EventList::Add(const ChromeEvent& event) {
  // One that has to be taken apart then costs little.
  constexpr size_t kMaxSeriesBytes = 16384;
  auto& events = file_.events;
  ++file_.all_events;
  is_own_ = is_own_ || IsOwnEvent(file_, event);
  if (!is_own_ || event.is_counter()) return events.push_back(event);
  const auto [found, is_new] = tracks_.try_emplace(event.tid);
  Track& track = found->second;
  ChromeEvent* const last = is_new ? nullptr : &events[track.last];
  const bool follows = last != nullptr && Follows(event, *last);
  if (!follows || !track.may_grow || track.last < last_runs_[event.pid] ||
      (last->series != nullptr && last->series->bytes() > kMaxSeriesBytes)) {
    track = {events.size(), follows};
    if (InCategory(file_, event, "run")) last_runs_[event.pid] = events.size();
    return events.push_back(event);
  }
  if (last->series == nullptr) {
    SpanSeries& series = file_.series.emplace_back();
    AddToSeries(*last, 0, series);
    last->series = &series;
  }
  AddToSeries(event, event.begin_ns - last->end_ns, *last->series);
  last->end_ns = event.end_ns;
}

bool EventList::Follows(const ChromeEvent& event,
                        const ChromeEvent& last) const {
  const auto context = [this](const ChromeEvent& one) {
    const ChromeArgs& args = file_.args[one.args];
    return std::tie(one.pid, one.category, one.has_run, one.number, one.warmup,
                    args.session, args.subgraph);
  };
  const auto is_plain = [this](const ChromeEvent& one) {
    return one.type == ChromeEvent::Type::kSpan &&
           one.ending == Ending::kEnded && one.begin_ns >= 0 &&
           one.begin_ns < one.end_ns && !file_.args[one.args].thread;
  };
  return last.end_ns <= event.begin_ns && is_plain(event) && is_plain(last) &&
         context(event) == context(last) &&
         ((event.has_run && InCategory(file_, event, "op")) ||
          InCategory(file_, event, "scope"));
}

void EventList::AddToSeries(const ChromeEvent& event, int64_t pause_ns,
                            SpanSeries& series) {
  const auto [member, is_new] =
      members_.try_emplace({event.pid, event.name, event.args},
                           static_cast<uint32_t>(file_.members.size()));
  if (is_new) file_.members.push_back(event);
  series.Add(member->second, pause_ns, event.end_ns - event.begin_ns);
}

}  // namespace ringtrace::internal
