#include "writers/capture/idle.h"

#include <algorithm>

namespace ringtrace::internal {

void IdleFilter::OnDefinition(const Definition& definition) {
  Wake();
  sink_.OnDefinition(definition);
}

void IdleFilter::OnRecords(uint32_t ring, absl::Span<const Record> records) {
  if (records.empty()) return;
  Wake();
  sink_.OnRecords(ring, records);
}

void IdleFilter::OnSweep(const Sweep& sweep) {
  if (sweeps_due_ == 0 && !IsNews(sweep)) {
    held_ = sweep;
    return;
  }
  Release();
  sweeps_due_ = std::max(sweeps_due_ - 1, 0);
  ticks_due_ = kSettlingTicks;
  known_.usage = sweep.usage;
  if (sweep.rss_kb != 0) known_.rss_kb = sweep.rss_kb;
  if (!sweep.readings.empty()) known_.readings = sweep.readings;
  sink_.OnSweep(sweep);
}

void IdleFilter::OnCheckpoint(Checkpoint checkpoint) {
  if (checkpoint == Checkpoint::kTick) {
    if (ticks_due_ == 0) return;
    --ticks_due_;
  } else {
    Release();
  }
  sink_.OnCheckpoint(checkpoint);
}

bool IdleFilter::IsNews(const Sweep& sweep) const {
  if (sweep.faults.any() || sweep.host_faults != 0) return true;
  const auto same = [](const Reading& a, const Reading& b) {
    return a.name == b.name && a.value == b.value;
  };
  return sweep.usage.maxrss_kb != known_.usage.maxrss_kb ||
         sweep.usage.minflt != known_.usage.minflt ||
         (sweep.rss_kb != 0 && sweep.rss_kb != known_.rss_kb) ||
         (!sweep.readings.empty() &&
          !std::equal(sweep.readings.begin(), sweep.readings.end(),
                      known_.readings.begin(), known_.readings.end(), same));
}

void IdleFilter::Release() {
  if (held_) sink_.OnSweep(*held_);
  held_.reset();
}

void IdleFilter::Wake() {
  Release();
  sweeps_due_ = kSettlingSweeps;
}

}  // namespace ringtrace::internal
