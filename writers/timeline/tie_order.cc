#include "writers/timeline/tie_order.h"

#include <algorithm>
#include <utility>

namespace ringtrace::internal {

void TieOrder::HoldOrRelease(const SpanEvent& span, std::string& out,
                             size_t start, absl::string_view closing) {
  const auto key = [&span](uint32_t depth) {
    return Key(span.thread->process->slot, span.thread->tid, span.begin_ns,
               depth);
  };
  // Deeper spans wait on, since a run can come after the op that holds it.
  Held children = {generation_, {}};
  if (span.placement == Placement::kThread) {
    if (auto found = held_.extract(key(span.depth + 1))) {
      children = std::move(found.mapped());
    }
  }
  if (!MustWait(span)) {
    Release(children, out);
    out.append(closing.begin(), closing.end());
    return;
  }
  Held& held = held_[key(span.depth)];
  if (held.pieces.empty()) held.generation = generation_;
  held.generation = std::min(held.generation, children.generation);
  held.pieces.push_back(out.substr(start));
  held.pieces.splice(held.pieces.end(), children.pieces);
  if (!closing.empty()) held.pieces.emplace_back(closing);
  held_bytes_ += out.size() - start + closing.size();
  out.resize(start);
  while (held_bytes_ > max_held_bytes_) ReleaseOld(out);
}

void TieOrder::Release(const Held& held, std::string& out) {
  for (const std::string& piece : held.pieces) {
    out += piece;
    held_bytes_ -= piece.size();
  }
}

void TieOrder::ReleaseOld(std::string& out) {
  for (auto entry = held_.begin(); entry != held_.end();) {
    if (entry->second.generation == generation_) {
      ++entry;
    } else {
      Release(entry->second, out);
      entry = held_.erase(entry);
    }
  }
  ++generation_;
}

void TieOrder::ReleaseAll(std::string& out) {
  ++generation_;
  ReleaseOld(out);
}

}  // namespace ringtrace::internal
