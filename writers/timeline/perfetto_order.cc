#include "writers/timeline/perfetto_order.h"

#include <algorithm>

namespace ringtrace::internal {

void PacketOrder::Add(const SpanEvent& span, std::string& begin,
                      absl::string_view end) {
  const std::tuple key(span.thread->process->slot, span.thread->tid,
                       span.begin_ns);
  const bool nests = span.placement == Placement::kThread;
  if (const auto found = held_.find(key); nests && found != held_.end()) {
    std::vector<Opening>& waiting = found->second;
    // Deeper ones wait on, for a run between them that may be delivered late.
    const auto children = std::stable_partition(
        waiting.begin(), waiting.end(),
        [&](const Opening& other) { return other.depth != span.depth + 1; });
    for (auto child = children; child != waiting.end(); ++child) {
      begin += child->packets;
      held_bytes_ -= child->packets.size();
    }
    waiting.erase(children, waiting.end());
    if (waiting.empty()) held_.erase(found);
  }
  const bool empty = span.duration_ns() == 0;
  (empty ? begin : early_).append(end.data(), end.size());
  if (nests && span.tied) {
    held_[key].push_back({span.depth, begin});
    held_bytes_ += begin.size();
    if (held_bytes_ > kMaxHeldBytes) ReleaseHeld();
  } else {
    // An empty span may be the last child of one that ends at the same time.
    (empty ? early_ : late_) += begin;
  }
}

void PacketOrder::ReleaseHeld() {
  for (auto& [key, waiting] : held_) {
    std::stable_sort(
        waiting.begin(), waiting.end(),
        [](const Opening& a, const Opening& b) { return a.depth < b.depth; });
    for (const Opening& opening : waiting) late_ += opening.packets;
  }
  held_.clear();
  held_bytes_ = 0;
}

std::string& PacketOrder::Join() {
  early_ += late_;
  late_.clear();
  return early_;
}

}  // namespace ringtrace::internal
