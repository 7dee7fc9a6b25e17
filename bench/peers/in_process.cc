#include "bench/peers/in_process.h"

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "concurrentqueue.h"

namespace ringtrace::bench {
namespace {

class QueueRecorder {
 public:
  void Record(Burst& burst) {
    moodycamel::ProducerToken& token =
        tokens_[static_cast<size_t>(burst.thread())];
    burst.Time([this, &token] {
      queue_.enqueue(token, {internal::ReadTicks(), 1, 0});
      queue_.enqueue(token, {internal::ReadTicks(), 2, 0});
    });
    unread_ += 2 * burst.calls();
  }

  void Drain() {
    std::array<Edge, 512> edges;
    while (const size_t count =
               queue_.try_dequeue_bulk(edges.begin(), edges.size())) {
      Keep(edges.data());
      unread_ -= static_cast<int>(count);
    }
  }

  void Check() const {
    if (unread_ != 0) Fail("the queue lost records");
  }

 private:
  struct Edge {
    uint64_t ticks;
    uint32_t tag;
    uint32_t arg;
  };

  // Room for a whole burst, so that like a ring it need not allocate.
  moodycamel::ConcurrentQueue<Edge> queue_{1 << 17};
  std::array<moodycamel::ProducerToken, Subject::kMaxThreads> tokens_ = {
      moodycamel::ProducerToken(queue_), moodycamel::ProducerToken(queue_)};
  std::atomic<int> unread_ = 0;
};

class MutexRecorder {
 public:
  void Record(Burst& burst) {
    burst.Time([this] {
      Add("B");
      Add("E");
    });
  }

  // ONE keeps every event until it exits, and so pays for growth as well.
  void Clear() { events_.clear(); }

 private:
  struct Event {
    std::string name;
    std::string track;
    std::string phase;
    std::string time_us;
    std::vector<std::pair<std::string, std::string>> arguments;
  };

  void Add(const char* phase) {
    const auto now = std::chrono::duration_cast<std::chrono::microseconds>(
        std::chrono::steady_clock::now().time_since_epoch());
    Event event = {"$" + std::to_string(op_) + " " + op_name_,
                   backend_,
                   phase,
                   std::to_string(now.count()),
                   {{"session", std::to_string(session_)},
                    {"subgraph", std::to_string(subgraph_)}}};
    const std::lock_guard lock(mutex_);
    events_.push_back(std::move(event));
  }

  int session_ = 0;
  int subgraph_ = 0;
  int op_ = 6;
  std::string op_name_ = "Conv2D";
  std::string backend_ = "cpu";
  std::mutex mutex_;
  std::vector<Event> events_;
};

}  // namespace

Subject QueuePeer() {
  const auto recorder = std::make_shared<QueueRecorder>();
  return {"queue", [recorder](Burst& burst) { recorder->Record(burst); },
          [recorder] { recorder->Drain(); }, [recorder] { recorder->Check(); }};
}

Subject MutexPeer() {
  const auto recorder = std::make_shared<MutexRecorder>();
  return {"mutex", [recorder](Burst& burst) { recorder->Record(burst); }, [] {},
          [recorder] { recorder->Clear(); }, 4096};
}

}  // namespace ringtrace::bench
