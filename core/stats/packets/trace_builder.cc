#include "core/stats/packets/trace_builder.h"

#include <algorithm>
#include <tuple>

namespace ringtrace::internal {
namespace {

void KeepLeast(std::optional<int64_t>& least, int64_t value) {
  least = std::min(least.value_or(value), value);
}

}  // namespace

int64_t PacketTraceBuilder::NameIds::Of(const NameDef* name) {
  const auto [entry, is_new] =
      ids.try_emplace(name, static_cast<int64_t>(names.size()));
  if (is_new) names.push_back(name);
  return entry->second;
}

template <typename Key>
int64_t PacketTraceBuilder::IdOf(const Key& key, Ids<Key>& ids) {
  uint64_t id = ids.Find(key);
  if (id == 0) id = ids.Add(key, {});
  if (ids.size() > kMaxIds) ids.RemoveOldest();
  return static_cast<int64_t>(id);
}

bool PacketTraceBuilder::Add(const PacketEvent& event) {
  const ProcessDef* process = event.thread->process;
  const int64_t ns = event.happened_ns();
  const int64_t unix_ns = WrappingAdd(
      ns, WrappingSubtract(process->start_unix_ns, process->start.ns));
  window_.push_back(
      {event, process, unix_ns / 1000,
       IdOf(std::pair(process, event.thread->tid), threads_) - 1});
  PacketEvent& kept = window_.back().packet;
  static_cast<Context&>(kept) = {ns};
  kept.device_ahead_ns = 0;
  if (window_.size() <= capacity_) return true;
  window_.pop_front();
  return false;
}

void PacketTraceBuilder::ForgetBefore(int64_t ns) {
  window_.erase(
      std::remove_if(window_.begin(), window_.end(),
                     [ns](const Event& event) { return event.packet.ns < ns; }),
      window_.end());
}

std::optional<int64_t> PacketTraceBuilder::EarliestNs() const {
  std::optional<int64_t> earliest;
  for (const Event& event : window_) KeepLeast(earliest, event.packet.ns);
  return earliest;
}

int64_t PacketTraceBuilder::TimestampAfter(int64_t ns) const {
  int64_t greatest = kTimestampMin;
  for (const Event& event : window_) {
    if (event.packet.ns >= ns) break;
    greatest = std::max(greatest, event.packet.input_timestamp);
  }
  return greatest == kTimestampDone ? greatest : greatest + 1;
}

std::vector<const PacketTraceBuilder::Event*> PacketTraceBuilder::Select(
    int64_t begin_ns, int64_t end_ns, GraphTrace& trace) {
  std::vector<const Event*> events;
  std::optional<int64_t> time;
  std::optional<int64_t> timestamp;
  for (const Event& event : window_) {
    const PacketEvent& packet = event.packet;
    if (packet.ns < begin_ns || packet.ns >= end_ns) continue;
    events.push_back(&event);
    KeepLeast(time, event.unix_us);
    for (const int64_t value :
         {packet.input_timestamp, packet.packet_timestamp}) {
      if (value >= kTimestampMin && value <= kTimestampMax) {
        KeepLeast(timestamp, value);
      }
    }
  }
  if (!std::exchange(has_bases_, true)) {
    base_time_ = time.value_or(0);
    base_timestamp_ = timestamp.value_or(0);
  }
  trace.base_time = base_time_;
  trace.base_timestamp = base_timestamp_;
  return events;
}

int64_t PacketTraceBuilder::TimeOf(const Event& event) const {
  return event.unix_us - base_time_;
}

CalculatorTrace PacketTraceBuilder::HeadOf(const Event& event) {
  const PacketEvent& packet = event.packet;
  CalculatorTrace record;
  record.node_id = packet.node ? nodes_.Of(packet.node) : -1;
  if (packet.input_timestamp != kTimestampUnset) {
    record.input_timestamp =
        WrappingSubtract(packet.input_timestamp, base_timestamp_);
  }
  record.event_type = packet.type.number;
  record.thread_id = event.thread_id;
  return record;
}

StreamTrace PacketTraceBuilder::StreamOf(const Event& event, bool with_data) {
  const PacketEvent& packet = event.packet;
  StreamTrace stream;
  stream.stream_id = streams_.Of(packet.stream);
  stream.packet_timestamp =
      WrappingSubtract(packet.packet_timestamp, base_timestamp_);
  if (with_data) {
    stream.event_data = packet.type.id_data && packet.data != 0
                            ? IdOf(packet.data, data_)
                            : packet.data;
  }
  return stream;
}

CalculatorTrace PacketTraceBuilder::LogOf(const Event& event) {
  const PacketEvent& packet = event.packet;
  CalculatorTrace record = HeadOf(event);
  (packet.finish ? record.finish_time : record.start_time) = TimeOf(event);
  if (packet.type.stream && packet.stream != nullptr) {
    (packet.finish ? record.output_trace : record.input_trace)
        .push_back(StreamOf(event, true));
  }
  return record;
}

GraphTrace PacketTraceBuilder::CreateLog(int64_t begin_ns, int64_t end_ns) {
  GraphTrace trace;
  for (const Event* event : Select(begin_ns, end_ns, trace)) {
    trace.calculator_trace.push_back(LogOf(*event));
  }
  return trace;
}

GraphTrace PacketTraceBuilder::CreateTrace(int64_t begin_ns, int64_t end_ns) {
  using Key = std::tuple<const ProcessDef*, uint32_t, const NameDef*, int64_t>;
  const auto task_of = [](const Event* event) {
    const PacketEvent& packet = event->packet;
    return Key(event->process, packet.type.number, packet.node,
               packet.input_timestamp);
  };
  const auto hop_of = [](const Event* event) {
    const PacketEvent& packet = event->packet;
    return Key(event->process, packet.type.number, packet.stream,
               packet.packet_timestamp);
  };

  GraphTrace trace;
  const std::vector<const Event*> events = Select(begin_ns, end_ns, trace);
  HashMap<Key, std::vector<const Event*>> tasks;
  HashMap<Key, int64_t> sent;
  for (const Event* event : events) {
    if (!event->packet.type.packet) continue;
    if (event->packet.stream != nullptr) streams_.Of(event->packet.stream);
    if (event->packet.finish) sent[hop_of(event)] = TimeOf(*event);
    tasks[task_of(event)].push_back(event);
  }

  for (const Event* first : events) {
    if (!first->packet.type.packet) {
      trace.calculator_trace.push_back(LogOf(*first));
      continue;
    }
    const std::vector<const Event*>& task = tasks[task_of(first)];
    if (task.front() != first) continue;
    CalculatorTrace& record =
        trace.calculator_trace.emplace_back(HeadOf(*first));
    for (const Event* event : task) {
      const PacketEvent& packet = event->packet;
      KeepLeast(packet.finish ? record.finish_time : record.start_time,
                TimeOf(*event));
      if (!packet.type.stream || packet.stream == nullptr) continue;
      if (packet.finish) {
        record.output_trace.push_back(StreamOf(*event, false));
        continue;
      }
      StreamTrace& input =
          record.input_trace.emplace_back(StreamOf(*event, true));
      input.finish_time = TimeOf(*event);
      const auto output = sent.find(hop_of(event));
      if (output != sent.end()) input.start_time = output->second;
    }
  }
  return trace;
}

}  // namespace ringtrace::internal
