#include "core/stats/packets/tracker.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/record/hash_map.h"
#include "core/stats/packets/device_clock.h"
#include "core/stats/packets/figures.h"
#include "core/stats/packets/recent_map.h"
#include "core/stats/packets/timeline.h"

namespace ringtrace::internal {

class PacketTracker::State {
 public:
  State(Trace& trace, ProfilerConfig options, Sink& sink)
      : config(std::move(options)),
        trace_(trace),
        sink_(sink),
        timeline_(trace, sink) {}

  void Add(PacketEvent event);
  void ForgetTasksBeyond(size_t kept);

  const ProfilerConfig config;
  PacketFigures figures;

 private:
  // Of pairs of a node and a type, and of pairs of a node and a stream.
  static constexpr size_t kMaxPairs = 4096;
  static constexpr size_t kMaxPorts = 256;  // Inputs of a task, or outputs.
  static constexpr size_t kMaxThreads = 4096;

  // One type of event at one node.
  struct Activity {
    PacketNodeFigures* node = nullptr;
    PacketTypeFigures* figures = nullptr;
    const NameDef* owner = nullptr;  // The node's name; never null.
    const NameDef* title = nullptr;
    uint64_t latest_task = 0;
    uint64_t last_search = 0;
    // The greatest input timestamp of a task forgotten before its finish.
    std::optional<int64_t> forgotten;
  };
  struct Port {
    PacketInputFigures* figures = nullptr;
    const NameDef* queue = nullptr;  // The name of its counter.
  };
  struct Output {
    uint64_t task = 0;  // 0 if unknown.
    int64_t ns = 0;
    PacketTimeline::Slice slice;  // Of that task, which may be forgotten first.
  };
  struct Input {
    const NameDef* stream;
    int64_t timestamp;
    int64_t ns;
    Output source;
  };
  struct Task {
    Activity* activity = nullptr;
    const ProcessDef* process = nullptr;
    const NameDef* owner = nullptr;  // Of its track.
    std::optional<int64_t> start_ns;
    std::optional<int64_t> finish_ns;
    const NameDef* first_output = nullptr;
    bool split = false;
    std::vector<Input> inputs;
    PacketTimeline::Slice slice;
  };
  // Process, type, and a node with an input timestamp or a stream with a packet
  // timestamp.
  using Key = std::tuple<const ProcessDef*, uint32_t, const NameDef*, int64_t>;

  void Lose() { ++trace_.faults[Fault::kPacketLimit]; }
  bool MapToHost(PacketEvent& event);
  // These return null, and count it, beyond kMaxPairs.
  Activity* ActivityOf(const PacketEvent& event);
  Port* PortOf(const Activity& activity, const NameDef* stream);

  void Queue(const PacketEvent& event, const Activity& activity);
  void Start(const PacketEvent& event, Activity& activity, const Key& key);
  void Finish(const PacketEvent& event, Activity& activity, const Key& key);
  uint64_t NewTask(const PacketEvent& event, Activity& activity,
                   const Key& key);
  void SeeThread(const PacketEvent& event, const Activity& activity);
  void AddOutput(const PacketEvent& event, const Activity& activity,
                 uint64_t task);
  void FindSource(const Task& task, Input& input);
  // Links its inputs and draws it, once it has finished or is given up.
  void Close(Task& task);
  int64_t InputLatency(const Task& task);

  Trace& trace_;
  Sink& sink_;
  PacketTimeline timeline_;
  HashMap<std::pair<const ProcessDef*, const NameDef*>, DeviceClock> clocks_;
  HashMap<const NameDef*, PacketNodeFigures*> nodes_;
  NodeHashMap<std::pair<const NameDef*, uint32_t>, Activity> activities_;
  NodeHashMap<std::pair<const NameDef*, const NameDef*>, Port> ports_;
  RecentMap<Key, Task> tasks_;
  RecentMap<Key, Output> outputs_;
  // The greatest timestamp among the forgotten outputs of each stream.
  HashMap<const NameDef*, int64_t> forgotten_outputs_;
  std::vector<const Task*> search_;
  uint64_t searches_ = 0;
};

void PacketTracker::State::Add(PacketEvent event) {
  if (!MapToHost(event) ||
      absl::c_linear_search(config.trace_event_types_disabled,
                            event.type.number)) {
    return;
  }
  sink_.OnPacket(event);
  Activity* activity = ActivityOf(event);
  if (activity == nullptr) return;
  event.ns = event.happened_ns();
  if (!event.type.stream) event.stream = nullptr;
  if (event.type.Is(PacketType::kPacketQueued)) {
    Queue(event, *activity);
  } else if (!event.type.packet || event.type.Is(PacketType::kGpuCalibration)) {
    ++activity->figures->started;
    sink_.OnInstant({event, activity->title});
  } else {
    const Key key(event.thread->process, event.type.number, event.node,
                  event.input_timestamp);
    event.finish ? Finish(event, *activity, key) : Start(event, *activity, key);
    ForgetTasksBeyond(static_cast<size_t>(config.trace_log_capacity));
  }
}

bool PacketTracker::State::MapToHost(PacketEvent& event) {
  if (event.device == nullptr) return true;
  DeviceClock& clock = clocks_[{event.thread->process, event.device}];
  if (event.type.Is(PacketType::kGpuCalibration)) {
    clock.Calibrate(event.happened_ns(), event.ns);
  }
  const std::optional<int64_t> ns = clock.ToHost(event.happened_ns());
  if (!ns) {
    ++trace_.faults[Fault::kBadTimes];
    return false;
  }
  event.device_ahead_ns = *ns - event.ns;
  return true;
}

PacketTracker::State::Activity* PacketTracker::State::ActivityOf(
    const PacketEvent& event) {
  const std::pair key(event.node, event.type.number);
  const auto known = activities_.find(key);
  if (known != activities_.end()) return &known->second;
  if (activities_.size() >= kMaxPairs) {
    Lose();
    return nullptr;
  }
  PacketNodeFigures*& node = nodes_[event.node];
  if (node == nullptr) {
    node = &figures.nodes.emplace_back();
    node->name = event.node;
  }
  Activity& activity = activities_[key];
  activity.node = node;
  activity.figures = &node->types.emplace_back();
  activity.figures->type = event.type;
  activity.owner =
      event.node ? event.node : trace_.catalog.AddName("graph input");
  activity.title = event.type.Is(PacketType::kProcess)
                       ? activity.owner
                       : trace_.catalog.AddName(absl::StrCat(
                             activity.owner->text, " ", event.type.name));
  return &activity;
}

PacketTracker::State::Port* PacketTracker::State::PortOf(
    const Activity& activity, const NameDef* stream) {
  const std::pair key(activity.node->name, stream);
  const auto known = ports_.find(key);
  if (known != ports_.end()) return &known->second;
  if (ports_.size() >= kMaxPairs) {
    Lose();
    return nullptr;
  }
  Port& port = ports_[key];
  port.figures = &activity.node->inputs.emplace_back();
  port.figures->stream = stream;
  return &port;
}

void PacketTracker::State::Queue(const PacketEvent& event,
                                 const Activity& activity) {
  Port* port = PortOf(activity, event.stream);
  if (port == nullptr) return;
  std::optional<int64_t>& longest = port->figures->longest_queue;
  longest = std::max(longest.value_or(event.data), event.data);
  if (port->queue == nullptr) {
    port->queue = trace_.catalog.AddName(
        absl::StrCat("queue ", event.stream ? event.stream->text + " " : "",
                     "to ", activity.owner->text));
  }
  sink_.OnCounter(
      {event.ns, event.thread->process, port->queue, event.data, true});
}

void PacketTracker::State::Start(const PacketEvent& event, Activity& activity,
                                 const Key& key) {
  uint64_t number = tasks_.Find(key);
  Task* task = tasks_.At(number);
  const auto same_stream = [&event](const Input& input) {
    return input.stream == event.stream;
  };
  // Timestamps may be unset, or come again when a pipeline restarts. A node may
  // also read one stream twice, but not with another task in between.
  if (task == nullptr || task->finish_ns ||
      ((event.input_timestamp == kTimestampUnset ||
        number != activity.latest_task) &&
       absl::c_any_of(task->inputs, same_stream))) {
    number = NewTask(event, activity, key);
    task = tasks_.At(number);
    ++activity.figures->started;
  }
  task->start_ns = std::min(task->start_ns.value_or(event.ns), event.ns);
  if (event.type.Is(PacketType::kProcess)) {
    figures.first_start_ns = std::min(figures.first_start_ns, event.ns);
  }
  if (task->inputs.size() >= kMaxPorts) return Lose();
  task->inputs.push_back({event.stream, event.packet_timestamp, event.ns, {}});
  if (event.stream != nullptr) FindSource(*task, task->inputs.back());
}

void PacketTracker::State::Finish(const PacketEvent& event, Activity& activity,
                                  const Key& key) {
  uint64_t number = tasks_.Find(key);
  Task* task = tasks_.At(number);
  if (task == nullptr && activity.forgotten &&
      event.input_timestamp <= *activity.forgotten) {
    Lose();
  }
  // A source has no start to tell its tasks apart by.
  if (task == nullptr ||
      (!task->start_ns && task->first_output == event.stream)) {
    number = NewTask(event, activity, key);
    task = tasks_.At(number);
  }
  if (task->start_ns && event.ns < *task->start_ns) {
    ++trace_.faults[Fault::kBadTimes];
    return;
  }
  if (!task->finish_ns) {
    task->finish_ns = event.ns;
    task->first_output = event.stream;
    task->split = event.split;
    Close(*task);
    const int64_t ns = event.ns - task->start_ns.value_or(event.ns);
    if (task->start_ns) activity.figures->time.Add(ns, config);
    if (event.type.Is(PacketType::kProcess)) {
      figures.last_finish_ns = std::max(figures.last_finish_ns, event.ns);
      if (event.split) SeeThread(event, activity);
      if (task->start_ns) {
        const int64_t latency = InputLatency(*task);
        activity.node->input_latency.Add(latency, config);
        activity.node->output_latency.Add(latency + ns, config);
      }
    }
  }
  if (event.stream != nullptr) AddOutput(event, activity, number);
}

uint64_t PacketTracker::State::NewTask(const PacketEvent& event,
                                       Activity& activity, const Key& key) {
  if (event.type.Is(PacketType::kProcess)) SeeThread(event, activity);
  Task task;
  task.activity = &activity;
  task.process = event.thread->process;
  task.owner = event.device ? event.device : activity.owner;
  return activity.latest_task = tasks_.Add(key, std::move(task));
}

void PacketTracker::State::SeeThread(const PacketEvent& event,
                                     const Activity& activity) {
  auto& threads = activity.node->threads;
  const std::pair thread(event.thread->process, event.thread->tid);
  if (threads.size() < kMaxThreads) {
    threads.insert(thread);
  } else if (!threads.contains(thread)) {
    Lose();
  }
}

void PacketTracker::State::AddOutput(const PacketEvent& event,
                                     const Activity& activity, uint64_t task) {
  std::vector<const NameDef*>& streams = activity.node->outputs;
  if (streams.size() < kMaxPorts &&
      !absl::c_linear_search(streams, event.stream)) {
    streams.push_back(event.stream);
  }
  outputs_.Add({event.thread->process, event.type.number, event.stream,
                event.packet_timestamp},
               {task, event.ns, tasks_.At(task)->slice});
  if (outputs_.size() <= static_cast<size_t>(config.trace_log_capacity)) return;
  const auto [process, type, stream, timestamp] = outputs_.oldest().first;
  int64_t& greatest =
      forgotten_outputs_.try_emplace(stream, timestamp).first->second;
  greatest = std::max(greatest, timestamp);
  outputs_.RemoveOldest();
}

void PacketTracker::State::FindSource(const Task& task, Input& input) {
  const Output* source = outputs_.At(
      outputs_.Find({task.process, task.activity->figures->type.number,
                     input.stream, input.timestamp}));
  if (source != nullptr) input.source = *source;
  if (!task.activity->figures->type.Is(PacketType::kProcess)) return;
  Port* port = PortOf(*task.activity, input.stream);
  if (port == nullptr || source == nullptr) return;
  port->figures->wait.Add(std::max<int64_t>(input.ns - source->ns, 0), config);
}

void PacketTracker::State::Close(Task& task) {
  const Activity& activity = *task.activity;
  const int64_t begin_ns = task.start_ns.value_or(task.finish_ns.value_or(0));
  task.slice = timeline_.Draw(task.process, task.owner, activity.title,
                              begin_ns, task.finish_ns.value_or(begin_ns),
                              task.finish_ns.has_value());
  for (Input& input : task.inputs) {
    if (input.stream == nullptr) continue;
    // A producer may record its output only after it has sent it.
    if (input.source.task == 0) FindSource(task, input);
    timeline_.Connect(input.source.slice, task.slice, input.stream);
    if (input.source.task != 0) continue;
    const auto forgotten = forgotten_outputs_.find(input.stream);
    if (forgotten != forgotten_outputs_.end() &&
        input.timestamp <= forgotten->second) {
      Lose();
    }
  }
}

// Depth first, and through each node once, so that a loop in the graph does not
// lead back to the first packet ever.
int64_t PacketTracker::State::InputLatency(const Task& task) {
  if (task.split) return 0;
  const int64_t start_ns = task.start_ns.value_or(0);
  int64_t earliest_ns = start_ns;
  bool whole = true;
  ++searches_;
  for (search_.assign(1, &task); !search_.empty();) {
    const Task& next = *search_.back();
    search_.pop_back();
    const bool has_start = next.start_ns && !next.split;
    earliest_ns = std::min(
        earliest_ns, (has_start ? next.start_ns : next.finish_ns).value_or(0));
    if (std::exchange(next.activity->last_search, searches_) == searches_ ||
        !has_start) {
      continue;
    }
    for (auto input = next.inputs.rbegin(); input != next.inputs.rend();
         ++input) {
      if (const Task* source = tasks_.At(input->source.task)) {
        search_.push_back(source);
      } else if (input->source.task != 0) {
        whole = false;
      }
    }
  }
  if (!whole) Lose();
  return start_ns - earliest_ns;
}

void PacketTracker::State::ForgetTasksBeyond(size_t kept) {
  for (; tasks_.size() > kept; tasks_.RemoveOldest()) {
    auto& [key, task] = tasks_.oldest();
    if (task.finish_ns) continue;
    std::optional<int64_t>& greatest = task.activity->forgotten;
    greatest = std::max(greatest.value_or(kTimestampUnset), std::get<3>(key));
    Close(task);
  }
}

PacketTracker::PacketTracker(Trace& trace, const ProfilerConfig& config,
                             Sink& timeline)
    : state_(std::make_unique<State>(trace, config, timeline)) {}

PacketTracker::~PacketTracker() = default;

void PacketTracker::OnPacket(const PacketEvent& packet) { state_->Add(packet); }

void PacketTracker::OnCheckpoint(Checkpoint checkpoint) {
  if (checkpoint == Checkpoint::kFinal) state_->ForgetTasksBeyond(0);
}

std::vector<PacketRow> PacketTracker::Rows() const { return figures().Rows(); }

const PacketFigures& PacketTracker::figures() const { return state_->figures; }

const ProfilerConfig& PacketTracker::config() const { return state_->config; }

}  // namespace ringtrace::internal
