// Observers, for a runtime that announces its work through four callbacks, as
// ONE's onert does.
//
//   ringtrace::ModelInfo model = {"net", {{"main", {{"Conv2D"}, {"Relu"}}}}};
//   ringtrace::TracingObserver tracing(model);
//   ringtrace::ObserverList observers;
//   observers.Add(tracing);
//
//   observers.OnSubgraphBegin(0, this);
//   observers.OnJobBegin(0, 1, this);    // On any thread.
//   observers.OnJobEnd(0, 1, this);
//   observers.OnSubgraphEnd(0, this);
//
// Constructors and Add allocate. The callbacks take no lock and allocate
// nothing, and any number of threads may be in them.

#ifndef RINGTRACE_OBSERVERS_H_
#define RINGTRACE_OBSERVERS_H_

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "ringtrace/exec_time.h"
#include "ringtrace/handles.h"
#include "ringtrace/internal/executions.h"
#include "ringtrace/internal/mode.h"
#include "ringtrace/spans.h"

namespace ringtrace {

// An op. The callbacks name it by `info.index`.
struct RINGTRACE_INTERNAL_LAYOUT JobInfo {
  std::string name;
  OpInfo info = {};
};

// The callbacks name it by its place in ModelInfo::subgraphs.
struct RINGTRACE_INTERNAL_LAYOUT SubgraphInfo {
  std::string name;
  std::vector<JobInfo> jobs = {};
};

struct RINGTRACE_INTERNAL_LAYOUT ModelInfo {
  std::string name;
  std::vector<SubgraphInfo> subgraphs = {};
  // How many executions of one subgraph may be open at once.
  size_t max_executions = 16;
};

// `execution` tells apart the executions of one subgraph that are open at once.
// It is any address, or null, and is never read through. A job lies between the
// begin and the end of its subgraph.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void OnSubgraphBegin(uint32_t /*subgraph*/,
                               const void* /*execution*/) {}
  virtual void OnJobBegin(uint32_t /*subgraph*/, uint32_t /*op*/,
                          const void* /*execution*/) {}
  virtual void OnJobEnd(uint32_t /*subgraph*/, uint32_t /*op*/,
                        const void* /*execution*/) {}
  virtual void OnSubgraphEnd(uint32_t /*subgraph*/, const void* /*execution*/) {
  }
};

// Passes on begins in the order of Add and ends in reverse, so that the last
// observer's times hold none of the others' work.
class ObserverList final : public Observer {
 public:
  // Not during a callback. `observer` must outlive the last one.
  void Add(Observer& observer) { observers_.push_back(&observer); }

  void OnSubgraphBegin(uint32_t subgraph, const void* execution) override {
    for (Observer* each : observers_) {
      each->OnSubgraphBegin(subgraph, execution);
    }
  }
  void OnJobBegin(uint32_t subgraph, uint32_t op,
                  const void* execution) override {
    for (Observer* each : observers_) each->OnJobBegin(subgraph, op, execution);
  }
  void OnJobEnd(uint32_t subgraph, uint32_t op,
                const void* execution) override {
    for (size_t i = observers_.size(); i-- > 0;) {
      observers_[i]->OnJobEnd(subgraph, op, execution);
    }
  }
  void OnSubgraphEnd(uint32_t subgraph, const void* execution) override {
    for (size_t i = observers_.size(); i-- > 0;) {
      observers_[i]->OnSubgraphEnd(subgraph, execution);
    }
  }

 private:
  std::vector<Observer*> observers_;
};

// Records the model as a session: executions as runs, and jobs as ops.
class __attribute__((abi_tag(RINGTRACE_INTERNAL_TAG))) TracingObserver final
    : public Observer {
 public:
  explicit TracingObserver(const ModelInfo& model) : session_(model.name) {
    for (const SubgraphInfo& info : model.subgraphs) {
      const Subgraph subgraph = session_.AddSubgraph(info.name);
      subgraphs_.push_back(subgraph);
      open_.AddSubgraph();
      for (const JobInfo& job : info.jobs) {
        open_.AddOp(job.info.index, subgraph.AddOp(job.name, job.info));
      }
    }
    open_.Reserve(model.max_executions);
  }

  void OnSubgraphBegin(uint32_t subgraph, const void* execution) override {
    open_.BeginRun(subgraph, execution,
                   [&] { return Begin(subgraphs_[subgraph]); });
  }
  void OnJobBegin(uint32_t subgraph, uint32_t op,
                  const void* execution) override {
    open_.BeginJob(subgraph, op, execution, [](Token run, Op handle) {
      return Begin(run.run(), handle);
    });
  }
  void OnJobEnd(uint32_t subgraph, uint32_t op,
                const void* execution) override {
    open_.EndJob(subgraph, op, execution,
                 [](Token, Op, Token job) { End(job); });
  }
  void OnSubgraphEnd(uint32_t subgraph, const void* execution) override {
    open_.EndRun(subgraph, execution, [](Token run) { End(run); });
    if (missed() == 0) return;
    RINGTRACE_INTERNAL_CALL(ringtrace_counter(internal::Raw::Of(missed_name_),
                                              static_cast<int64_t>(missed())),
                            void());
  }

  // Callbacks with an unknown index, without their other half, or beyond
  // max_executions. The outputs have it as a counter, unless it is 0.
  size_t missed() const { return open_.missed(); }

 private:
  Session session_;
  Name missed_name_{"missed observer callbacks"};
  std::vector<Subgraph> subgraphs_;
  internal::Executions<Op, Token, Token> open_;
};

// Times jobs for a scheduler in this process, whether or not anything is being
// recorded.
class __attribute__((abi_tag(RINGTRACE_INTERNAL_TAG))) ExecTimeObserver final
    : public Observer {
 public:
  // The first `warmup` executions of each subgraph are left out.
  explicit ExecTimeObserver(const ModelInfo& model, uint64_t warmup = 0)
      : warmup_(warmup), begun_(model.subgraphs.size()) {
    for (const SubgraphInfo& subgraph : model.subgraphs) {
      open_.AddSubgraph();
      for (const auto& [name, op] : subgraph.jobs) {
        const Key key(
            op.backend.empty() ? "cpu" : op.backend,
            internal::ExecTimeType(op.type.empty() ? name : op.type, op.fused),
            op.quantized, op.io_bytes);
        open_.AddOp(op.index, &totals_[key]);
      }
    }
    open_.Reserve(model.max_executions);
  }

  void OnSubgraphBegin(uint32_t subgraph, const void* execution) override {
    open_.BeginRun(subgraph, execution,
                   [&] { return begun_[subgraph]++ >= warmup_; });
  }
  void OnJobBegin(uint32_t subgraph, uint32_t op,
                  const void* execution) override {
    open_.BeginJob(subgraph, op, execution,
                   [](bool, Total*) { return Clock::now(); });
  }
  void OnJobEnd(uint32_t subgraph, uint32_t op,
                const void* execution) override {
    const Clock::time_point now = Clock::now();
    open_.EndJob(subgraph, op, execution,
                 [now](bool counts, Total* total, Clock::time_point begin) {
                   if (counts) total->Add(now - begin);
                 });
  }
  void OnSubgraphEnd(uint32_t subgraph, const void* execution) override {
    open_.EndRun(subgraph, execution, [](bool) {});
  }

  // Updates `table` once for each key, with the mean since the last call. Jobs
  // may go on meanwhile.
  void MergeInto(ExecTimeTable& table) {
    for (auto& [key, total] : totals_) {
      const auto& [backend, type, quantized, io_bytes] = key;
      const auto [sum_ns, count] = Total::Unpack(total.packed.exchange(0));
      if (count == 0) continue;
      table.Update(backend, type, quantized, io_bytes,
                   internal::ExecTimeMean(sum_ns, count));
    }
  }

  // As TracingObserver::missed.
  size_t missed() const { return open_.missed(); }

 private:
  using Clock = std::chrono::steady_clock;
  using Key = std::tuple<std::string, std::string, bool, uint64_t>;

  // A sum and its count in one word, so that no reader sees only one change.
  struct Total {
    static constexpr int kCountBits = 20;
    static constexpr uint64_t kMaxCount = (uint64_t{1} << kCountBits) - 1;
    static constexpr uint64_t kMaxSum = UINT64_MAX >> kCountBits;

    static std::pair<uint64_t, uint64_t> Unpack(uint64_t word) {
      return {word >> kCountBits, word & kMaxCount};
    }

    void Add(std::chrono::nanoseconds time) {
      const auto ns =
          std::min(static_cast<uint64_t>(time.count()), kMaxSum / 2);
      uint64_t old = packed.load();
      for (;;) {
        auto [sum, count] = Unpack(old);
        // When the word is full, the mean so far goes on at half its weight.
        if (count == kMaxCount || sum + ns > kMaxSum) {
          sum = sum / count * (count / 2);
          count /= 2;
        }
        const uint64_t next = (sum + ns) << kCountBits | (count + 1);
        if (packed.compare_exchange_weak(old, next)) return;
      }
    }

    std::atomic<uint64_t> packed{0};
  };

  uint64_t warmup_;
  std::vector<std::atomic<uint64_t>> begun_;
  std::map<Key, Total> totals_;
  internal::Executions<Total*, bool, Clock::time_point> open_;
};

}  // namespace ringtrace

#endif  // RINGTRACE_OBSERVERS_H_
