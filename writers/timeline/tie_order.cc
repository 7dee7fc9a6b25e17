#include "writers/timeline/tie_order.h"

#include <algorithm>

namespace ringtrace::internal {

void TieOrder::HoldOrRelease(const SpanEvent& span, std::string& out,
                             size_t start) {
  if (span.placement != Placement::kThread) return;
  const Key key = {span.thread->process->slot, span.thread->tid, span.begin_ns};
  if (!span.tied) {
    const auto entry = groups_.find(key);
    if (entry == groups_.end()) return;
    Release(entry->second, &span, out);
    if (entry->second.lines.empty()) groups_.erase(entry);
    return;
  }
  Group& group = groups_[key];
  if (group.lines.empty()) group.generation = generation_;
  group.lines.push_back({span.depth, out.substr(start)});
  held_bytes_ += out.size() - start;
  young_bytes_ += out.size() - start;
  out.resize(start);
  if (young_bytes_ > kGenerationBytes) Age(out);
}

void TieOrder::Release(Group& group, const SpanEvent* parent,
                       std::string& out) {
  std::vector<Line>& lines = group.lines;
  std::stable_sort(
      lines.begin(), lines.end(),
      [](const Line& a, const Line& b) { return a.depth < b.depth; });
  auto first = lines.begin();
  while (parent && first != lines.end() && first->depth <= parent->depth) {
    ++first;
  }
  auto last = first;
  for (uint32_t depth = parent ? parent->depth : 0; last != lines.end();
       ++last) {
    // A run can come after the op that holds it.
    if (parent && last->depth > depth + 1) break;
    depth = last->depth;
    out += last->text;
    held_bytes_ -= last->text.size();
  }
  lines.erase(first, last);
}

void TieOrder::Age(std::string& out) {
  // Sorted, so that the same events always give the same bytes.
  std::vector<Key> old;
  for (const auto& [key, group] : groups_) {
    if (group.generation < generation_) old.push_back(key);
  }
  std::sort(old.begin(), old.end());
  for (const Key& key : old) {
    Release(groups_[key], nullptr, out);
    groups_.erase(key);
  }
  ++generation_;
  young_bytes_ = 0;
}

void TieOrder::ReleaseAll(std::string& out) {
  ++generation_;
  Age(out);
}

}  // namespace ringtrace::internal
