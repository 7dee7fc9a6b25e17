#include "core/stats/packets/figures.h"

#include <algorithm>
#include <cmath>

#include "core/stats/histogram.h"

namespace ringtrace::internal {

void PacketTimes::Add(int64_t ns, const ProfilerConfig& config) {
  ++count_;
  total_ns_ = SaturatingAdd(total_ns_, ns);
  max_ns_ = std::max(max_ns_, ns);
  const double distance = static_cast<double>(ns) - mean_ns_;
  mean_ns_ += distance / static_cast<double>(count_);
  squares_ += distance * (static_cast<double>(ns) - mean_ns_);
  const auto bucket = static_cast<size_t>(
      std::min(ns / (config.histogram_interval_size_usec * 1000),
               config.num_histogram_intervals - 1));
  if (bucket >= buckets_.size()) buckets_.resize(bucket + 1);
  ++buckets_[bucket];
}

double PacketTimes::StddevNs() const {
  return count_ < 2 ? 0 : std::sqrt(squares_ / static_cast<double>(count_ - 1));
}

const PacketTypeFigures* PacketNodeFigures::Find(PacketType type) const {
  for (const PacketTypeFigures& figures : types) {
    if (figures.type.Is(type)) return &figures;
  }
  return nullptr;
}

std::vector<PacketRow> PacketFigures::Rows() const {
  const auto micros = [](int64_t ns) { return static_cast<double>(ns) / 1e3; };
  const auto ratio = [](double a, double b) { return b > 0 ? a / b : 0; };
  std::vector<PacketRow> rows;
  double all_nodes_total = 0;
  for (const PacketNodeFigures& node : nodes) {
    const PacketTypeFigures* tasks = node.Find(PacketType::kProcess);
    if (tasks == nullptr) continue;
    all_nodes_total += micros(tasks->time.total_ns());
    if (node.name == nullptr) continue;
    PacketRow& row = rows.emplace_back();
    row.calculator = node.name->text;
    row.counter = static_cast<double>(tasks->started);
    row.completed = static_cast<double>(tasks->time.count());
    row.dropped = row.counter - row.completed;
    row.time_total = micros(tasks->time.total_ns());
    row.time_mean = ratio(row.time_total, row.completed);
    row.time_stddev = tasks->time.StddevNs() / 1e3;
    row.input_latency_total = micros(node.input_latency.total_ns());
    row.input_latency_mean = ratio(row.input_latency_total, row.completed);
    row.input_latency_stddev = node.input_latency.StddevNs() / 1e3;
    row.fps = ratio(1e6, row.time_mean + row.input_latency_mean);
    row.processing_rate = ratio(1e6, row.time_mean);
    row.frequency =
        ratio(1e6 * row.completed, micros(last_finish_ns - first_start_ns));
    row.thread_count = static_cast<double>(node.threads.size());
  }
  for (PacketRow& row : rows) {
    row.time_percent = ratio(100 * row.time_total, all_nodes_total);
  }
  std::sort(rows.begin(), rows.end(), [](const auto& a, const auto& b) {
    return a.calculator < b.calculator;
  });
  return rows;
}

}  // namespace ringtrace::internal
