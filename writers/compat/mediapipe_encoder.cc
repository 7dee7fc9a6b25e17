#include "writers/compat/mediapipe_encoder.h"

#include <optional>

#include "protozero/pbf_writer.hpp"
#include "writers/compat/mediapipe_fields.h"

namespace ringtrace::internal {
namespace {

// An int32 or an enumerator has the same bytes as an int64.
void AddIfPresent(protozero::pbf_writer& out, uint32_t field,
                  std::optional<int64_t> value) {
  if (value) out.add_int64(field, *value);
}

void AddStreamTraces(protozero::pbf_writer& record, uint32_t field,
                     const std::vector<StreamTrace>& streams) {
  using Field = StreamTraceField;
  for (const StreamTrace& stream : streams) {
    protozero::pbf_writer out(record, field);
    AddIfPresent(out, Field::kStartTime, stream.start_time);
    AddIfPresent(out, Field::kFinishTime, stream.finish_time);
    out.add_int64(Field::kPacketTimestamp, stream.packet_timestamp);
    out.add_int64(Field::kStreamId, stream.stream_id);
    AddIfPresent(out, Field::kEventData, stream.event_data);
  }
}

void AddCalculatorTrace(protozero::pbf_writer& trace,
                        const CalculatorTrace& record) {
  using Field = CalculatorTraceField;
  protozero::pbf_writer out(trace, GraphTraceField::kCalculatorTrace);
  out.add_int64(Field::kNodeId, record.node_id);
  AddIfPresent(out, Field::kInputTimestamp, record.input_timestamp);
  out.add_int64(Field::kEventType, record.event_type);
  AddIfPresent(out, Field::kStartTime, record.start_time);
  AddIfPresent(out, Field::kFinishTime, record.finish_time);
  AddStreamTraces(out, Field::kInputTrace, record.input_trace);
  AddStreamTraces(out, Field::kOutputTrace, record.output_trace);
  out.add_int64(Field::kThreadId, record.thread_id);
}

}  // namespace

std::string MediaPipeEncoder::Encode(const GraphTrace& trace,
                                     bool begins_file) {
  using Field = GraphProfileField;
  if (begins_file) nodes_in_file_ = 0;
  std::string bytes;
  protozero::pbf_writer out(bytes);
  out.add_message(Field::kGraphTrace, EncodeTrace(trace));
  for (const PacketNodeFigures& node : tracker_.figures().nodes) {
    if (node.name == nullptr) continue;
    out.add_message(Field::kCalculatorProfile, EncodeProfile(node));
  }
  if (nodes_in_file_ < builder_.nodes().size()) {
    out.add_message(Field::kConfig, EncodeConfig());
  }
  nodes_in_file_ = builder_.nodes().size();
  return bytes;
}

std::string MediaPipeEncoder::EncodeTrace(const GraphTrace& trace) const {
  using Field = GraphTraceField;
  std::string bytes;
  protozero::pbf_writer out(bytes);
  out.add_int64(Field::kBaseTime, trace.base_time);
  out.add_int64(Field::kBaseTimestamp, trace.base_timestamp);
  // Readers number this list from 0 in each trace, so it is whole or absent.
  if (nodes_in_file_ < builder_.nodes().size()) {
    for (const NameDef* node : builder_.nodes()) {
      out.add_string(Field::kCalculatorName, node->text);
    }
  }
  for (const NameDef* stream : builder_.streams()) {
    out.add_string(Field::kStreamName, stream ? stream->text : "");
  }
  for (const CalculatorTrace& record : trace.calculator_trace) {
    AddCalculatorTrace(out, record);
  }
  return bytes;
}

// Appended configs merge into one, so each has only the new nodes.
std::string MediaPipeEncoder::EncodeConfig() const {
  using Field = GraphNodeField;
  HashMap<const NameDef*, const PacketNodeFigures*> figures;
  for (const PacketNodeFigures& node : tracker_.figures().nodes) {
    figures[node.name] = &node;
  }
  std::string bytes;
  protozero::pbf_writer config(bytes);
  for (size_t id = nodes_in_file_; id < builder_.nodes().size(); ++id) {
    const NameDef* name = builder_.nodes()[id];
    protozero::pbf_writer out(config, GraphConfigField::kNode);
    out.add_string(Field::kName, name->text);
    out.add_string(Field::kCalculator, name->text);
    const PacketNodeFigures* node = figures[name];
    if (node == nullptr) continue;
    for (const PacketInputFigures& input : node->inputs) {
      if (input.stream) out.add_string(Field::kInputStream, input.stream->text);
    }
    for (const NameDef* stream : node->outputs) {
      out.add_string(Field::kOutputStream, stream->text);
    }
  }
  return bytes;
}

std::string MediaPipeEncoder::EncodeProfile(const PacketNodeFigures& node) {
  using Field = CalculatorProfileField;
  std::string bytes;
  protozero::pbf_writer out(bytes);
  out.add_string(Field::kName, node.name->text);
  const auto add_runtime = [&](uint32_t field, PacketType type) {
    const PacketTypeFigures* tasks = node.Find(type);
    if (tasks == nullptr || tasks->time.count() == 0) return;
    out.add_int64(field, tasks->time.total_ns() / 1000);
  };
  add_runtime(Field::kOpenRuntime, PacketType::kOpen);
  add_runtime(Field::kCloseRuntime, PacketType::kClose);
  const PacketTypeFigures* tasks = node.Find(PacketType::kProcess);
  if (tasks == nullptr) return bytes;
  out.add_message(Field::kProcessRuntime, EncodeHistogram(tasks->time));
  if (!tracker_.config().enable_stream_latency) return bytes;
  out.add_message(Field::kProcessInputLatency,
                  EncodeHistogram(node.input_latency));
  out.add_message(Field::kProcessOutputLatency,
                  EncodeHistogram(node.output_latency));
  for (const PacketInputFigures& input : node.inputs) {
    if (input.stream == nullptr) continue;
    protozero::pbf_writer stream(out, Field::kInputStreamProfile);
    stream.add_string(StreamProfileField::kName, input.stream->text);
    stream.add_message(StreamProfileField::kLatency,
                       EncodeHistogram(input.wait));
  }
  return bytes;
}

std::string MediaPipeEncoder::EncodeHistogram(const PacketTimes& times) {
  using Field = TimeHistogramField;
  const ProfilerConfig& config = tracker_.config();
  const PacketTimes before = std::exchange(written_[&times], times);
  std::string bytes;
  protozero::pbf_writer out(bytes);
  out.add_int64(Field::kTotal,
                times.total_ns() / 1000 - before.total_ns() / 1000);
  out.add_int64(Field::kIntervalSizeUsec, config.histogram_interval_size_usec);
  out.add_int64(Field::kNumIntervals, config.num_histogram_intervals);
  for (size_t i = 0; i < static_cast<size_t>(config.num_histogram_intervals);
       ++i) {
    out.add_int64(Field::kCount, times.InBucket(i) - before.InBucket(i));
  }
  return bytes;
}

}  // namespace ringtrace::internal
