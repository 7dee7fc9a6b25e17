#include "core/model/samples.h"

#include <algorithm>
#include <utility>

namespace ringtrace::internal {
namespace {

// It seldom stores, so that the copy that follows seldom waits for a store.
void Raise(Usage& usage, const Usage& least) {
  if (usage.maxrss_kb < least.maxrss_kb) usage.maxrss_kb = least.maxrss_kb;
  if (usage.minflt < least.minflt) usage.minflt = least.minflt;
}

// `record` is a kSample or a kThreadUsage, with two more behind it.
ThreadUsage ThreadUsageAt(const Record* record) {
  const bool is_sample = record->kind() == Kind::kSample;
  return {record[1].value,
          record[1].arg,
          record[1].id(),
          static_cast<uint32_t>(record[2].value),
          record[2].arg,
          is_sample ? record->id() >> kEdgeBits : record->arg,
          is_sample ? record->arg : 0,
          record[2].id()};
}

constexpr auto kIsSampleOrThread = [](const Record& record) {
  constexpr uint32_t kKinds = 1U << Tag(Kind::kSample) |
                              1U << Tag(Kind::kUsage) |
                              1U << Tag(Kind::kThread);
  return (kKinds >> Tag(record.kind()) & 1) != 0;
};

bool IsWholeSample(const Record* record, const Record* end) {
  return end - record > 2 && record->kind() == Kind::kSample;
}

}  // namespace

void Samples::BeginThread() {
  last_.reset();
  // A gap in a capture may part a sample from its edge.
  opens_ = has_thread_usage_ = false;
  next_ = nullptr;
}

std::optional<uint32_t> Samples::Take(Position at) {
  const Record& record = *at.record;
  if (at.More(record.kind() == Kind::kUsage ? 1 : 2) == nullptr) return {};
  if (record.kind() == Kind::kThreadUsage) {
    closing_ = ThreadUsageAt(at.record);
    has_thread_usage_ = true;
    return 0;
  }
  opens_ = (record.id() & kOpensNext) != 0;
  if (record.kind() == Kind::kUsage) {
    before_ = {record.arg, at.record[1].value};
    last_.reset();
    return 0;
  }
  const ThreadUsage now = ThreadUsageAt(at.record);
  const ThreadUsage before = last_.value_or(now);
  last_ = now;
  const uint32_t minor = now.minor_faults - before.minor_faults;
  Raise(before_, {now.maxrss_kb, counted_.minflt + minor});
  counted_ = Before(record.value);
  return minor + ((now.major_faults - before.major_faults) & kLastId);
}

const Usage& Samples::Before(uint64_t ticks) {
  if (ticks > last_sweep_.sampled_ticks) Raise(before_, last_sweep_.usage);
  return before_;
}

void Samples::Begin(uint64_t ticks, Edge& edge) {
  const bool opens = std::exchange(opens_, false);
  edge.sampled = opens && !last_;
  edge.usage = edge.sampled ? before_ : Before(ticks);
  if (opens && last_) edge.thread_usage = &*last_;
  if (std::exchange(has_thread_usage_, false)) edge.thread_usage = &closing_;
}

void Samples::End(Position at, Edge& edge) {
  edge.usage = After(at);
  if (std::exchange(has_thread_usage_, false)) edge.thread_usage = &closing_;
  if (next_ != at.record + 1 || at.end - next_ < 2 ||
      (next_->id() & kClosesPrevious) == 0) {
    return;
  }
  edge.sampled = next_->kind() == Kind::kUsage;
  if (!IsWholeSample(next_, at.end)) return;
  closing_ = ThreadUsageAt(next_);
  edge.thread_usage = &closing_;
}

Usage Samples::After(Position at) {
  if (next_ == nullptr || next_ < at.record) FindNext(at);
  if (at.end - next_ >= 2 && next_->kind() == Kind::kUsage) {
    return {next_->arg, next_[1].value};
  }
  Usage after = sweep_.usage;
  if (IsWholeSample(next_, at.end)) {
    if (next_->arg != 0) after.maxrss_kb = next_->arg;
    if (sweep_.sampled_ticks != 0) {
      const uint32_t later = final_[1].arg - next_[1].arg;
      after.minflt -= std::min<uint64_t>(after.minflt, later);
    } else if (last_) {
      // The process died, and only the thread's own count is this recent.
      Raise(after, {0, counted_.minflt + (next_[1].arg - last_->minor_faults)});
    }
  }
  Raise(after, before_);  // The kernel's counts of RSS are rough.
  return after;
}

// It lists a thread's samples in one pass, since the last of them matters too.
void Samples::FindNext(Position at) {
  if (next_ == nullptr || found_.back() < at.record) {
    found_.clear();
    const Record* record = std::find_if(at.record, at.end, kIsSampleOrThread);
    for (; record != at.end && record->kind() != Kind::kThread;
         record = std::find_if(record + 1, at.end, kIsSampleOrThread)) {
      found_.push_back(record);
      if (IsWholeSample(record, at.end)) final_ = record;
    }
    found_.push_back(record);
  }
  next_ = *std::lower_bound(found_.begin(), found_.end(), at.record);
}

}  // namespace ringtrace::internal
