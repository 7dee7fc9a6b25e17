// Runs without their ops, for which only the shapes of the inputs need be
// known.

#ifndef RINGTRACE_TOOLS_ATTACH_TFLITE_RUN_TIMER_H_
#define RINGTRACE_TOOLS_ATTACH_TFLITE_RUN_TIMER_H_

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "ringtrace/handles.h"
#include "ringtrace/internal/shape_classes.h"
#include "ringtrace/spans.h"
#include "tools/attach/host.h"

namespace ringtrace::attach::lite {

// For a runtime that does not show its inputs.
inline internal::InputShapes UnknownInputs() {
  Note(
      "the shapes of TensorFlow Lite's inputs could not be read, so runs of "
      "all shapes share their figures");
  return {};
}

// The session of one interpreter, made at its first run. Thread-safe.
class TimedModel {
 public:
  // The user is told `why` it has no ops, if that is not empty.
  TimedModel(std::string name, std::string why)
      : name_(std::move(name)), why_(std::move(why)) {}

  // Adds the class of `inputs` to the subgraph `name`, and returns all of them.
  const internal::ByShape<Subgraph>& Add(const std::string& name,
                                         const internal::InputShapes& inputs) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (!session_) {
      session_.emplace(name_);
      if (!why_.empty())
        Note("TensorFlow Lite's runs were timed without their ops: " + why_);
    }
    internal::ByShape<Subgraph>& classes = subgraphs_[name];
    classes.Get(inputs, [&](const internal::ShapeClass& added) {
      return session_->AddSubgraph(name + added.suffix);
    });
    return classes;
  }

 private:
  const std::string name_;
  const std::string why_;
  std::mutex mutex_;
  std::optional<Session> session_;
  std::map<std::string, internal::ByShape<Subgraph>> subgraphs_;
};

// An interpreter's first subgraph, or one of its signatures.
class RunTimer {
 public:
  RunTimer(std::shared_ptr<TimedModel> model, std::string name)
      : model_(std::move(model)), name_(std::move(name)) {}

  const std::shared_ptr<TimedModel>& model() const { return model_; }

  // `read()` returns the InputShapes. Nothing if the run is not ours to record.
  template <typename Read>
  std::optional<Token> BeginRun(Read read) noexcept {
    if (IsProgramsOwnRun()) return std::nullopt;
    const Subgraph* subgraph = nullptr;
    Guarded([&] {
      const internal::InputShapes inputs = read();
      if (classes_ != nullptr) subgraph = classes_->Find(inputs);
      if (subgraph != nullptr) return;
      classes_ = &model_->Add(name_, inputs);
      subgraph = classes_->Find(inputs);
    });
    if (subgraph == nullptr) return std::nullopt;
    const Token token = Begin(*subgraph);
    SetDetail(token.run(), Detail::kNone);
    return token;
  }

 private:
  std::shared_ptr<TimedModel> model_;
  std::string name_;
  const internal::ByShape<Subgraph>* classes_ = nullptr;
};

// A run, for as long as it lives. Without a timer it records nothing.
class TimedRun {
 public:
  template <typename Read>
  TimedRun(RunTimer* timer, Read read)
      : token_(timer != nullptr ? timer->BeginRun(read) : std::nullopt) {}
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
