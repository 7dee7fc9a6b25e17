// Runs without their ops, for which nothing of the runtime need be known.

#ifndef RINGTRACE_TOOLS_ATTACH_TFLITE_RUN_TIMER_H_
#define RINGTRACE_TOOLS_ATTACH_TFLITE_RUN_TIMER_H_

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "ringtrace/handles.h"
#include "ringtrace/spans.h"
#include "tools/attach/host.h"

namespace ringtrace::attach::lite {

// The session of one interpreter, made at its first run. Thread-safe.
class TimedModel {
 public:
  // The user is told `why` it has no ops, if that is not empty.
  TimedModel(std::string name, std::string why)
      : name_(std::move(name)), why_(std::move(why)) {}

  Subgraph SubgraphNamed(const std::string& name) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (!session_) {
      session_.emplace(name_);
      if (!why_.empty())
        Note("TensorFlow Lite's runs were timed without their ops: " + why_);
    }
    const auto found = subgraphs_.find(name);
    if (found != subgraphs_.end()) return found->second;
    return subgraphs_[name] = session_->AddSubgraph(name);
  }

 private:
  const std::string name_;
  const std::string why_;
  std::mutex mutex_;
  std::optional<Session> session_;
  std::map<std::string, Subgraph> subgraphs_;
};

// An interpreter's first subgraph, or one of its signatures.
class RunTimer {
 public:
  RunTimer(std::shared_ptr<TimedModel> model, std::string name)
      : model_(std::move(model)), name_(std::move(name)) {}

  const std::shared_ptr<TimedModel>& model() const { return model_; }

  // Nothing if the run is not ours to record.
  std::optional<Token> BeginRun() noexcept {
    if (IsProgramsOwnRun()) return std::nullopt;
    if (!subgraph_ &&
        !Guarded([this] { subgraph_ = model_->SubgraphNamed(name_); })) {
      return std::nullopt;
    }
    const Token token = Begin(*subgraph_);
    SetDetail(token.run(), Detail::kNone);
    return token;
  }

 private:
  std::shared_ptr<TimedModel> model_;
  std::string name_;
  std::optional<Subgraph> subgraph_;
};

// A run, for as long as it lives. Without a timer it records nothing.
class TimedRun {
 public:
  explicit TimedRun(RunTimer* timer)
      : token_(timer != nullptr ? timer->BeginRun() : std::nullopt) {}
  TimedRun(const TimedRun&) = delete;
  TimedRun& operator=(const TimedRun&) = delete;
  ~TimedRun() {
    if (token_) End(*token_);
  }

 private:
  std::optional<Token> token_;
};

}  // namespace ringtrace::attach::lite

#endif  // RINGTRACE_TOOLS_ATTACH_TFLITE_RUN_TIMER_H_
